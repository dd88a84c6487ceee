package queue_test

import (
	"testing"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/queuetest"
)

func TestSuiteUnderClusterRules(t *testing.T) {
	o := durable(t)
	o.ClusterRules = true
	db := openDB(t, o)
	queuetest.Run(t, func(*testing.T) redkit.Backend { return db })
}
