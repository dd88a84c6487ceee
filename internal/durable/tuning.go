package durable

// Schedule is the part of a [Config] that can change while a directory is open.
type Schedule struct {
	SaveRules      []SaveRule // never changed in place
	SaveOnClose    bool
	RewritePercent int
	RewriteMinSize int64
}

// Config returns what the directory was opened with.
func (d *Directory) Config() Config { return d.config }

// Schedule returns when the directory saves and rewrites by itself. It takes no lock.
func (d *Directory) Schedule() Schedule {
	if s := d.tuned.Load(); s != nil {
		return *s
	}
	c := &d.config
	return Schedule{c.SaveRules, c.SnapshotsOnly || len(c.SaveRules) > 0, c.RewritePercent, c.RewriteMinSize}
}

// SetSchedule replaces the schedule. It takes no lock.
func (d *Directory) SetSchedule(s Schedule) { d.tuned.Store(&s) }
