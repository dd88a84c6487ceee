// Package loading races package cache against otter's loading Get, and package bloom against other filters.
//
//	go -C bench test ./loading -run - -bench . -benchtime 20x
//
// An iteration is one short round of each library in turn, and a figure is the median of its rounds.
package loading
