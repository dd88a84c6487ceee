package harness

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
)

// childVariable marks a process that holds one library.
const childVariable = "REDKIT_BENCH_CHILD"

type request struct {
	Suite, Library string
	Round          Round
}

type reply struct {
	Sample Sample
	Err    string
}

// ServeIfChild measures and then exits, if [Run] started this process. Otherwise it returns at
// once. A program, or a TestMain, calls it first, with the suites that it passes to Run.
func ServeIfChild(suites []Suite) {
	if os.Getenv(childVariable) == "" {
		return
	}
	replies := os.Stdout
	os.Stdout = os.Stderr // what a library prints must not get among the replies
	if err := serve(suites, gob.NewDecoder(os.Stdin), gob.NewEncoder(replies)); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(suites []Suite, in *gob.Decoder, out *gob.Encoder) error {
	var fixture Fixture
	measure := func(r request) (s Sample, err error) {
		if fixture == nil {
			i := slices.IndexFunc(suites, func(s Suite) bool { return s.Name == r.Suite })
			if fixture, err = suites[i].Open(r.Library, r.Round.Data); err != nil {
				return s, err
			}
		}
		return fixture.Round(r.Round)
	}
	for {
		var r request
		if err := in.Decode(&r); err != nil {
			return err
		}
		sample, err := measure(r)
		answer := reply{Sample: sample}
		if err != nil {
			answer.Err = err.Error()
		}
		if err := out.Encode(answer); err != nil {
			return err
		}
	}
}

// child is the parent's end of a library's process.
type child struct {
	command  *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
}

func startChild(ctx context.Context) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, self)
	command.Env = append(os.Environ(), childVariable+"=1")
	command.Stderr = os.Stderr
	isolate(command)
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	return &child{command, gob.NewEncoder(in), gob.NewDecoder(out)}, freeze(command.Process)
}

func (c *child) measure(r request) (Sample, error) {
	if err := errors.Join(thaw(c.command.Process), c.requests.Encode(r)); err != nil {
		return Sample{}, err
	}
	var answer reply
	if err := c.replies.Decode(&answer); err != nil {
		return Sample{}, fmt.Errorf("its process ended: %w", errors.Join(c.command.Wait(), err))
	}
	if answer.Err != "" {
		return Sample{}, errors.New(answer.Err)
	}
	return answer.Sample, freeze(c.command.Process)
}

func (c *child) end() {
	_ = c.command.Cancel() // it may have ended already
	_ = c.command.Wait()   // and otherwise this reports the kill
}
