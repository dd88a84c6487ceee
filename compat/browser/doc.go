// Package browser tests the page of "redkit tour" in headless Chromium.
//
// It runs REDKIT_CHROMIUM, or else chromium from PATH. A missing browser fails
// the test. To save a picture of every step of every lesson, wide and narrow:
//
//	go test ./browser -run Lessons -screenshots /tmp/tour
package browser
