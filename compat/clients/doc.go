// Package clients tests package server with stock clients, on their default options.
//
// The folder node has the tests for ioredis, node-redis and BullMQ. They need Node.js 20 and:
//
//	npm ci --prefix clients/node
package clients
