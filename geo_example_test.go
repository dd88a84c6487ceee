package redkit_test

import (
	"fmt"
	"log"

	"github.com/redkit/redkit"
)

func ExampleAround() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	if _, err = db.GeoAdd("cities",
		redkit.GeoLocation{Member: "Paris", Longitude: 2.3522, Latitude: 48.8566},
		redkit.GeoLocation{Member: "Berlin", Longitude: 13.405, Latitude: 52.52},
	); err != nil {
		log.Panic(err)
	}
	matches, err := db.GeoSearch("cities", redkit.Around(-0.1276, 51.5072).Radius(500, redkit.Kilometers).Count(10))
	if err != nil {
		log.Panic(err)
	}
	for _, m := range matches {
		fmt.Printf("%s, %.0f km\n", m.Member, m.Distance)
	}
	// Output: Paris, 344 km
}
