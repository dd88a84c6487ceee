package dispatch

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/redkit/redkit/command"
)

func init() {
	const write = Write | DenyOOM
	missing := []ErrorText{{command.ErrNoSuchMember, errGeoMember}}
	register(
		Spec{Name: "geoadd", Arity: -5, Flags: write, Keys: FirstKey, Run: geoAdd},
		Spec{Name: "geopos", Arity: -2, Flags: ReadOnly, Keys: FirstKey, Run: geoPos},
		Spec{Name: "geohash", Arity: -2, Flags: ReadOnly, Keys: FirstKey, Run: geoHash},
		Spec{Name: "geodist", Arity: -4, Flags: ReadOnly, Keys: FirstKey, Run: geoDist},
		Spec{Name: "geosearch", Arity: -7, Flags: ReadOnly, Keys: FirstKey, Run: geoSearch, Errors: missing},
		Spec{Name: "geosearchstore", Arity: -8, Flags: write, Keys: TwoKeys, Run: geoSearchStore, Errors: missing},
		Spec{Name: "georadius", Arity: -6, Flags: write, Keys: FirstKey, FindKeys: geoRadiusKeys(6), Run: geoRadius},
		Spec{Name: "georadius_ro", Arity: -6, Flags: ReadOnly, Keys: FirstKey, Run: geoRadius},
		Spec{Name: "georadiusbymember", Arity: -5, Flags: write, Keys: FirstKey, FindKeys: geoRadiusKeys(5), Run: geoRadiusByMember, Errors: missing},
		Spec{Name: "georadiusbymember_ro", Arity: -5, Flags: ReadOnly, Keys: FirstKey, Run: geoRadiusByMember, Errors: missing},
	)
}

// geoPoint reads a longitude and a latitude from argument i on.
func geoPoint(c *Call, i int) (p command.GeoPoint, err error) {
	if p.Longitude, err = c.Float(i); err == nil {
		p.Latitude, err = c.Float(i + 1)
	}
	if err == nil && !p.Valid() {
		asInC := strings.NewReplacer("+Inf", "inf", "-Inf", "-inf").Replace
		err = ReplyError(asInC(Errorf("invalid longitude,latitude pair %f,%f", p.Longitude, p.Latitude).Error()))
	}
	return p, err
}

func geoUnit(c *Call, i int) (command.GeoUnit, error) {
	switch {
	case c.Is(i, "M"):
		return command.Meters, nil
	case c.Is(i, "KM"):
		return command.Kilometers, nil
	case c.Is(i, "FT"):
		return command.Feet, nil
	case c.Is(i, "MI"):
		return command.Miles, nil
	}
	return 0, ReplyError("ERR unsupported unit provided. please use M, KM, FT, MI")
}

func geoAdd(c *Call) error {
	var options command.GeoAddOptions
	i, countMoved := 2, false
	for ; c.isAny(i, "NX", "XX", "CH"); i++ {
		options.NX, options.XX, countMoved = options.NX || c.Is(i, "NX"), options.XX || c.Is(i, "XX"), countMoved || c.Is(i, "CH")
	}
	if left := len(c.Args) - i; left == 0 || left%3 != 0 || options.NX && options.XX {
		return ErrSyntax
	}
	locations := slices.Grow(make([]command.GeoLocation, 0, 8), (len(c.Args)-i)/3) // a few stay on the stack
	for ; i < len(c.Args); i += 3 {
		p, err := geoPoint(c, i)
		if err != nil {
			return err
		}
		locations = append(locations, command.GeoLocation{Member: c.Args[i+2], Longitude: p.Longitude, Latitude: p.Latitude})
	}
	result, err := c.DB.GeoAddWith(c.Args[1], options, locations...)
	if countMoved {
		result.Added += result.Updated
	}
	return c.ReplyInt(result.Added, err)
}

func geoPos(c *Call) error {
	places, err := c.DB.GeoPos(c.Args[1], c.Args[2:]...)
	c.Out.Array(len(places))
	for _, p := range places {
		if p.OK {
			geoWritePoint(c, p.GeoPoint)
		} else {
			c.Out.NullArray()
		}
	}
	return err
}

func geoWritePoint(c *Call, p command.GeoPoint) {
	c.Out.Array(2)
	c.Out.Double(p.Longitude)
	c.Out.Double(p.Latitude)
}

func geoHash(c *Call) error { return c.replyOptionals(c.DB.GeoHash(c.Args[1], c.Args[2:]...)) }

func geoDist(c *Call) (err error) {
	unit := command.Meters
	switch {
	case len(c.Args) > 5:
		return ErrSyntax
	case len(c.Args) == 5:
		if unit, err = geoUnit(c, 4); err != nil {
			return err
		}
	}
	distance, ok, err := c.DB.GeoDist(c.Args[1], c.Args[2], c.Args[3], unit)
	if ok {
		geoWriteDistance(c, distance)
	} else {
		c.Out.Null()
	}
	return err
}

// geoWriteDistance writes four decimals. Like Redis it scales first and then rounds, which %.4f does not.
func geoWriteDistance(c *Call, distance float64) {
	const scale = 10_000
	n := int64(math.RoundToEven(distance * scale))
	text := strconv.AppendInt(make([]byte, 0, 32), n/scale, 10)
	point := len(text)
	text = strconv.AppendInt(text, scale+n%scale, 10) // a leading 1 keeps the zeros
	text[point] = '.'
	c.Out.BulkBytes(text)
}
