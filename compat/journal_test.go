package compat

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/resp"
)

// Every server that may be given our log must understand it.
func TestJournalReplaysOnRealServers(t *testing.T) {
	for _, product := range realserver.All {
		t.Run(product.Name, func(t *testing.T) {
			follower := product.Start(t).Dial(t)
			options := today()
			options.FieldTTLs = product.Name != realserver.Redis70.Name
			search.Run(t, options, func(commands []history.Command) error {
				return withRig(keyspace.DefaultLimits(), func(ours *rig.Rig) error {
					follower.Must("FLUSHALL")
					for _, c := range commands {
						if _, err := ours.Send(c.Args...); err != nil {
							return err
						}
						for _, l := range ours.TakeLog() {
							follower.Must("SELECT", strconv.Itoa(l.Database))
							if reply := follower.Do(l.Args...); reply.Kind == resp.Error {
								return fmt.Errorf("%.200v logs %v, which gives %v", c, l, reply)
							}
						}
					}
					got, err := rig.Dump(ours.Store, ours.Store.Now())
					return errors.Join(err, got.Diff(follower.Dump(), 0))
				})
			})
		})
	}
}
