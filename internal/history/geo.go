package history

import "strconv"

func init() {
	key := func(g *Gen) string { return g.KeyOf("geo") }
	members := func(g *Gen) []string { return g.Several(4, func() string { return geoPlace(g).member })[g.IntN(2):] }
	register("geo",
		generator{12, func(g *Gen) Command { return geoAdd(g, cmd("GEOADD", key(g))) }},
		generator{3, func(g *Gen) Command { return cmd(g.Pick("GEOPOS", "GEOHASH"), key(g)).with(members(g)...) }},
		generator{3, func(g *Gen) Command {
			return cmd("GEODIST", key(g), geoPlace(g).member, geoPlace(g).member).with(g.Maybe(geoUnit(g))...)
		}},
		generator{10, func(g *Gen) Command { return cmd("GEOSEARCH", key(g)).with(geoArea(g)...).with(geoOptions(g, true)...) }},
		generator{2, func(g *Gen) Command {
			return cmd("GEOSEARCHSTORE", key(g), key(g)).with(geoArea(g)...).with(geoOptions(g, g.OneIn(10))...)
		}},
		generator{1, func(g *Gen) Command {
			return cmd("GEOSEARCHSTORE", "geo:distances", key(g), "FROMMEMBER", geoPlace(g).member, "BYRADIUS", geoShort(g), "KM", g.Keyword("STOREDIST"))
		}},
		generator{6, func(g *Gen) Command { return geoRadius(g, key) }},
		generator{1, func(g *Gen) Command { return cmd("ZRANGE", "geo:distances", "0", "-1", "WITHSCORES") }},
	)
}

type place struct{ member, longitude, latitude string }

// geoPlace gives each member two places that are its own, so no two distances tie:
// Redis breaks a tie as its C library pleases. There is a cluster on each side of the date line.
func geoPlace(g *Gen) place {
	clusters := [...][2]float64{{13.4, 38.1}, {13.41, 38.11}, {-0.01, -0.01}, {179.8, -16.5}, {-179.99, -16.4}, {-73.9, 68.7}}
	n := g.IntN(4 * len(clusters))
	center, drift := clusters[n%len(clusters)], float64(n*n+g.IntN(2)*7)
	text := func(degrees float64) string { return strconv.FormatFloat(degrees, 'f', 6, 64) }
	return place{"p" + strconv.Itoa(n), text(center[0] + drift/3331), text(center[1] + drift/7919)}
}

func geoCoordinates(g *Gen, p place) []string {
	if g.OneIn(40) {
		return []string{g.Pick("180.1", "-inf", "x", "nan", p.longitude), g.Pick("85.06", "-90", "", "1e30")}
	}
	return []string{p.longitude, p.latitude}
}

func geoAdd(g *Gen, c Command) Command {
	for g.OneIn(3) {
		c = c.with(g.Keyword("NX", "XX", "CH"))
	}
	for range 1 + g.IntN(5) {
		p := geoPlace(g)
		c = c.with(geoCoordinates(g, p)...).with(p.member)
	}
	return c
}

func geoUnit(g *Gen) string { return g.Keyword("KM", "KM", "KM", "MI", "M", "FT") }

func geoSize(g *Gen) string {
	if g.OneIn(30) {
		return g.Pick("-1", "x", "nan", "inf", "0")
	}
	return g.Pick("0.5", "2", "9", "30", "150", "800", "30000", "1e5")
}

// geoShort is a radius for storing distances. In a long one, the C library now and then rounds the last bit the wrong way.
func geoShort(g *Gen) string { return g.Pick("2", "9", "30") }

func geoArea(g *Gen) (args []string) {
	from := func() []string {
		if g.OneIn(2) {
			return []string{g.Keyword("FROMMEMBER"), geoPlace(g).member}
		}
		return append([]string{g.Keyword("FROMLONLAT")}, geoCoordinates(g, geoPlace(g))...)
	}
	by := func() []string {
		if g.OneIn(2) {
			return []string{g.Keyword("BYRADIUS"), geoSize(g), geoUnit(g)}
		}
		return []string{g.Keyword("BYBOX"), geoSize(g), geoSize(g), geoUnit(g)}
	}
	for _, part := range [...]func() []string{from, by} {
		if !g.OneIn(30) {
			args = append(args, part()...)
		}
		if g.OneIn(30) {
			args = append(args, part()...)
		}
	}
	return args
}

func geoOptions(g *Gen, details bool) (args []string) {
	for range g.IntN(4) {
		switch {
		case g.OneIn(3):
			args = append(append(args, g.Keyword("COUNT"), g.Count(6)), g.Maybe("ANY")...)
		case g.OneIn(40):
			args = append(args, g.Pick("ANY", "COUNT"))
		case details && g.OneIn(2):
			args = append(args, g.Keyword("WITHDIST", "WITHCOORD", "WITHHASH"))
		default:
			args = append(args, g.Keyword("ASC", "DESC"))
		}
	}
	return args
}

func geoRadius(g *Gen, key func(*Gen) string) Command {
	suffix := g.Pick("", "", "_RO")
	c := cmd("GEORADIUSBYMEMBER"+suffix, key(g), geoPlace(g).member)
	if g.OneIn(2) {
		c = cmd("GEORADIUS"+suffix, key(g)).with(geoCoordinates(g, geoPlace(g))...)
	}
	switch g.IntN(6) {
	case 0:
		return c.with(geoSize(g), geoUnit(g), g.Keyword("STORE"), key(g)).with(geoOptions(g, g.OneIn(10))...)
	case 1:
		return c.with(geoShort(g), geoUnit(g), g.Keyword("STOREDIST"), "geo:distances").with(geoOptions(g, g.OneIn(10))...)
	}
	return c.with(geoSize(g), geoUnit(g)).with(geoOptions(g, true)...)
}
