// Package replicas tests replication with real servers on loopback: redkit as
// their replica and as their primary, and Sentinels that fail over "redkit serve".
// Its drills keep a queue and a cache running through failovers, resharding and planned restarts.
//
// The flag -rounds makes the random histories longer, and -seed picks others.
package replicas
