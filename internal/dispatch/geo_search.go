package dispatch

import (
	"cmp"
	"slices"

	"github.com/redkit/redkit/command"
)

const errGeoMember ReplyError = "ERR could not decode requested zset member"

// geoRequest is the arguments of GEOSEARCH, or of one of its relatives.
type geoRequest struct {
	source, destination string
	modern, store       bool // modern is GEOSEARCH and GEOSEARCHSTORE
	storeOptions        command.GeoStoreOptions

	center                command.GeoQuery
	members               []string // each FROMMEMBER
	width, height         float64
	unit                  command.GeoUnit
	count                 int
	fromPlace             bool
	byRadius, byBox       bool
	ascending, descending bool
	anyFew                bool

	withDistance, withHash, withPoint bool
}

func geoSearch(c *Call) error {
	r := geoRequest{source: c.Args[1], modern: true}
	return r.run(c, 2, nil)
}

func geoSearchStore(c *Call) error {
	r := geoRequest{destination: c.Args[1], source: c.Args[2], modern: true, store: true}
	return r.run(c, 3, nil)
}

func geoRadius(c *Call) error {
	r := geoRequest{source: c.Args[1]}
	return r.run(c, 6, cmp.Or(r.readPlace(c, 2), r.readRadius(c, 4)))
}

func geoRadiusByMember(c *Call) error {
	r := geoRequest{source: c.Args[1]}
	r.readMember(c, 2)
	err := r.readRadius(c, 3)
	if err != nil {
		if size, _ := c.DB.ZCard(r.source); size == 0 { // then Redis does not read the radius
			r.width, r.unit, err = 0, command.Meters, nil
		}
	}
	return r.run(c, 5, err)
}

// geoRadiusKeys finds the keys of a command whose options start at an argument.
func geoRadiusKeys(options int) func([]string) []int {
	return func(args []string) []int {
		keys := []int{1}
		for _, keyword := range [...]string{"STORE", "STOREDIST"} {
			for i := options; i+1 < len(args); i++ {
				if equalFold(args[i], keyword) {
					keys = append(keys, i+1)
					i++
				}
			}
		}
		return keys
	}
}

func (r *geoRequest) readPlace(c *Call, i int) error {
	p, err := geoPoint(c, i)
	r.center, r.fromPlace = command.Around(p.Longitude, p.Latitude), true
	return err
}

func (r *geoRequest) readMember(c *Call, i int) {
	r.center, r.members = command.AroundMember(c.Args[i]), append(r.members, c.Args[i])
}

func (r *geoRequest) readRadius(c *Call, i int) (err error) {
	if r.width, err = c.Float(i); err != nil {
		return ReplyError("ERR need numeric radius")
	}
	if r.width < 0 {
		return ReplyError("ERR radius cannot be negative")
	}
	r.byRadius = true
	r.unit, err = geoUnit(c, i+1)
	return err
}

func (r *geoRequest) readBox(c *Call, i int) (err error) {
	if r.width, err = c.Float(i); err != nil {
		return ReplyError("ERR need numeric width")
	}
	if r.height, err = c.Float(i + 1); err != nil {
		return ReplyError("ERR need numeric height")
	}
	if min(r.width, r.height) < 0 {
		return ReplyError("ERR height or width cannot be negative")
	}
	r.byBox = true
	r.unit, err = geoUnit(c, i+2)
	return err
}

// readArea reads an option that only the modern commands have, and returns how many arguments follow its name.
func (r *geoRequest) readArea(c *Call, i int) (taken int, err error) {
	switch left := len(c.Args) - i - 1; {
	case left >= 1 && c.Is(i, "FROMMEMBER") && !r.fromPlace:
		r.readMember(c, i+1)
		return 1, nil
	case left >= 2 && c.Is(i, "FROMLONLAT") && r.members == nil:
		return 2, r.readPlace(c, i+1)
	case left >= 2 && c.Is(i, "BYRADIUS") && !r.byBox:
		return 2, r.readRadius(c, i+1)
	case left >= 3 && c.Is(i, "BYBOX") && !r.byRadius:
		return 3, r.readBox(c, i+1)
	case r.store && c.Is(i, "STOREDIST"):
		r.storeOptions.Distances = true
		return 0, nil
	}
	return 0, ErrSyntax
}

// readOption is readArea for any option.
func (r *geoRequest) readOption(c *Call, i int) (taken int, err error) {
	switch hasValue := i+1 < len(c.Args); {
	case c.Is(i, "WITHDIST"):
		r.withDistance = true
	case c.Is(i, "WITHHASH"):
		r.withHash = true
	case c.Is(i, "WITHCOORD"):
		r.withPoint = true
	case c.Is(i, "ANY"):
		r.anyFew = true
	case c.isAny(i, "ASC", "DESC"):
		r.ascending, r.descending = c.Is(i, "ASC"), c.Is(i, "DESC")
	case hasValue && c.Is(i, "COUNT"):
		if r.count, err = c.Index(i + 1); err == nil && r.count < 1 {
			err = ReplyError("ERR COUNT must be > 0")
		}
		return 1, err
	case r.modern:
		return r.readArea(c, i)
	case hasValue && c.isAny(i, "STORE", "STOREDIST") && c.Spec.Flags.Has(Write):
		r.store, r.destination, r.storeOptions.Distances = true, c.Args[i+1], c.Is(i, "STOREDIST")
		return 1, nil
	default:
		return 0, ErrSyntax
	}
	return 0, nil
}

func (r *geoRequest) check(c *Call) error {
	const noDetails = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
	switch {
	case r.store && r.details() > 0 && r.modern:
		return ReplyError("ERR GEOSEARCHSTORE" + noDetails)
	case r.store && r.details() > 0:
		return ReplyError("ERR STORE option in GEORADIUS" + noDetails)
	case !r.fromPlace && r.members == nil:
		return Errorf("exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", c.Args[0])
	case r.modern && !r.byRadius && !r.byBox:
		return Errorf("exactly one of BYRADIUS and BYBOX can be specified for %s", c.Args[0])
	case r.anyFew && r.count == 0:
		return ReplyError("ERR the ANY argument requires COUNT argument")
	}
	return nil
}

// details returns how many things the reply says of each member.
func (r *geoRequest) details() (n int) {
	for _, with := range [...]bool{r.withDistance, r.withHash, r.withPoint} {
		if with {
			n++
		}
	}
	return n
}

// faultOfKey returns what Redis finds wrong with the key and the members while it is still reading arguments.
func (r *geoRequest) faultOfKey(c *Call) error {
	size, err := c.DB.ZCard(r.source)
	if size == 0 {
		return err
	}
	scores, err := c.DB.ZMScore(r.source, r.members...)
	if slices.ContainsFunc(scores, func(s command.OptionalScore) bool { return !s.OK }) {
		return errGeoMember
	}
	return err
}

func (r *geoRequest) query() command.GeoQuery {
	q := r.center.Radius(r.width, r.unit)
	if r.byBox {
		q = q.Box(r.width, r.height, r.unit)
	}
	switch {
	case r.ascending:
		q = q.Asc()
	case r.descending:
		q = q.Desc()
	}
	switch {
	case r.anyFew:
		q = q.Any(r.count)
	case r.count > 0:
		q = q.Count(r.count)
	}
	return q
}

// run reads the options from argument i on, unless the arguments before it have an error, and searches.
func (r *geoRequest) run(c *Call, i int, err error) error {
	var taken int
	for ; i < len(c.Args) && err == nil; i += 1 + taken {
		taken, err = r.readOption(c, i)
	}
	if err == nil {
		err = r.check(c)
	}
	if err != nil || len(r.members) > 1 {
		err = cmp.Or(r.faultOfKey(c), err)
	}
	switch {
	case err != nil:
		return err
	case r.store:
		r.storeOptions.AsGeoRadius = !r.modern
		return c.ReplyInt(c.DB.GeoSearchStoreWith(r.destination, r.source, r.query(), r.storeOptions))
	}
	matches, err := c.DB.AppendGeoSearch(make([]command.GeoMatch, 0, 128), r.source, r.query()) // so many stay on the stack
	r.reply(c, matches)
	return err
}

func (r *geoRequest) reply(c *Call, matches []command.GeoMatch) {
	details := r.details()
	c.Out.Array(len(matches))
	for _, m := range matches {
		if details > 0 {
			c.Out.Array(1 + details)
		}
		c.Out.Bulk(m.Member)
		if r.withDistance {
			geoWriteDistance(c, m.Distance)
		}
		if r.withHash {
			c.Out.Int(int64(m.Hash))
		}
		if r.withPoint {
			geoWritePoint(c, m.Point())
		}
	}
}
