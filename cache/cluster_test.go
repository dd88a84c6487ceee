package cache_test

import (
	"testing"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/cachetest"
)

func TestSuiteUnderClusterRules(t *testing.T) {
	cachetest.Run(t, openDB(t, redkit.Options{ClusterRules: true}))
}
