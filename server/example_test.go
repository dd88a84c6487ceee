package server_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/resp"
	"github.com/redkit/redkit/server"
)

func Example() {
	ctx := context.Background()
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	srv, err := server.New(db, server.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer srv.Shutdown(ctx) //nolint:errcheck // an example

	// For a port: go srv.Serve(listener).
	conn, _ := srv.Dial(ctx, "", "")
	defer conn.Close()
	_, _ = conn.Write(resp.AppendCommand(nil, "SET", "greeting", "hello"))
	reply, _ := resp.NewReader(conn).Read()

	value, _, _ := db.Get("greeting")
	fmt.Println(reply.Text, value)
	// Output: OK hello
}
