package uplink

import "io"

// Snapshot asks for an RDB file of one instant, with no stream after it. The connection is good for nothing else afterwards.
func (c *Conn) Snapshot() (io.Reader, error) {
	if err := c.offer([]string{"capa", "eof"}, []string{"rdb-only", "1"}, []string{"version", valkeyVersion}); err != nil {
		return nil, err
	}
	if err := c.send("SYNC"); err != nil {
		return nil, err
	}
	return c.openSnapshot()
}
