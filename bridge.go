package redkit

import "github.com/redkit/redkit/internal/bridge"

func init() {
	bridge.Open = func(opaque any) bridge.Inside {
		switch tx := opaque.(type) {
		case *Tx:
			return bridge.Inside{Handle: tx.handle}
		case *ReadTx:
			return bridge.Inside{Handle: tx.handle}
		}
		db := opaque.(*DB)
		return bridge.Inside{Handle: db.handle, Broker: db.broker, Backlog: db.backlog, Directory: db.directory}
	}
}
