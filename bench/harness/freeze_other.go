//go:build !unix

package harness

import (
	"os"
	"os/exec"
)

// Without signals an idle child keeps running, and may collect garbage in another's round.

func isolate(*exec.Cmd)        {}
func freeze(*os.Process) error { return nil }
func thaw(*os.Process) error   { return nil }
