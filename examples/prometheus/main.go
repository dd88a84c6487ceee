// Prometheus serves a store to Redis clients, and its counts at /metrics. Copy
// collector.go into your program. This is a module of its own, so that redkit
// does not depend on Prometheus.
package main

import (
	"flag"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/server"
)

func main() {
	redisAddr := flag.String("redis", "127.0.0.1:6379", "the address for Redis clients")
	httpAddr := flag.String("http", "127.0.0.1:9121", "the address for /metrics")
	flag.Parse()

	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	srv, err := server.New(db, server.Options{})
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", *redisAddr)
	if err != nil {
		log.Fatal(err)
	}

	prometheus.MustRegister(collector{srv})
	http.Handle("/metrics", promhttp.Handler())
	web := &http.Server{Addr: *httpAddr, ReadHeaderTimeout: 10 * time.Second}
	go func() { log.Fatal(web.ListenAndServe()) }()
	log.Print(srv.Serve(listener))
}
