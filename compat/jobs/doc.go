// Package jobs tests packages queue and remote against real servers, and with processes that are killed.
package jobs
