// This lesson shows how a sorted set, which has one dimension, searches a map, which has two.
package main

import (
	"strconv"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/internal/geohash"
)

func main() {
	lesson.Title("geo: a map in a sorted set", `
		A sorted set can only find what lies between two scores. GEOADD makes a score
		of a place in such a way that near places mostly get near scores.`)
	db := lesson.Must(redkit.Open(redkit.Options{}))
	defer func() { lesson.Check(db.Close()) }()

	lesson.Section("The geohash", `
		Halve the map: 0 for west, 1 for east. Halve that half: 0 for south, 1 for
		north. After 26 rounds the square is under a metre wide, and the 52 bits fit a
		float exactly. Places in one square share a prefix. Here are the first 24 bits,
		in the order of the sorted set.`)
	lesson.Must(db.GeoAdd("cities",
		redkit.GeoLocation{Member: "Paris", Longitude: 2.3522, Latitude: 48.8566},
		redkit.GeoLocation{Member: "Versailles", Longitude: 2.1301, Latitude: 48.8014},
		redkit.GeoLocation{Member: "Berlin", Longitude: 13.405, Latitude: 52.52},
		redkit.GeoLocation{Member: "London", Longitude: -0.1276, Latitude: 51.5072},
		redkit.GeoLocation{Member: "Cambridge", Longitude: 0.1218, Latitude: 52.2053},
		redkit.GeoLocation{Member: "Sydney", Longitude: 151.2093, Latitude: -33.8688},
	))
	lesson.Figure()
	for _, city := range lesson.Must(db.ZRangeWithScores("cities", redkit.ZSpan{})) {
		lesson.Row("%024b  %s", uint64(city.Score)>>28, city.Member)
	}

	lesson.Say(`
		The reverse does not hold. London and Cambridge differ in the very first bit,
		as the first cut runs between them. Yet a search finds both:`)
	lesson.Figure()
	for _, m := range lesson.Must(db.GeoSearch("cities", redkit.AroundMember("London").Radius(400, redkit.Kilometers).Asc())) {
		lesson.Row("%5.0f km  %s", m.Distance, m.Member)
	}

	search()

	lesson.Section("How ours differs from Redis's", `
		The scores, the cells and their order are the same. Redis reads each cell
		whole, where ours reads only from one corner of the part that matters to the
		other. And ours goes on past the nine cells if a circle reaches over a pole.`)
}

func search() {
	lesson.Section("A search", `
		A search picks cells about as large as its circle, and takes the center's cell
		and those of its eight neighbours that the circle may touch. Each is one range
		of scores. It then measures the distance to the members in those ranges. Below
		are 100 km around London: a digit is a place that is found, by the number of
		its range, and a dot is one that is read and turned down.`)
	london := geohash.Point{Longitude: -0.1276, Latitude: 51.5072}
	area := geohash.Circle(london, 100_000)
	lesson.Figure()
	for row := 9; row >= -9; row-- {
		line := ""
		for column := -30; column <= 30; column++ {
			line += mark(&area, geohash.Point{
				Longitude: london.Longitude + float64(column)/12,
				Latitude:  london.Latitude + float64(row)/8,
			})
		}
		lesson.Row("|%s|", line)
	}
	lesson.Figure()
	n := 0
	for first, last := range area.Ranges() {
		n++
		lesson.Row("range %d: scores %d to %d", n, first, last)
	}
}

func mark(area *geohash.Area, p geohash.Point) string {
	hash, n := geohash.Encode(p), 0
	for first, last := range area.Ranges() {
		if n++; hash < first || hash > last {
			continue
		}
		if _, inside := area.Measure(hash); inside {
			return strconv.Itoa(n)
		}
		return "."
	}
	return " "
}
