//go:build unix

package harness

import (
	"os"
	"os/exec"
	"syscall"
)

// isolate gives the child a process group. The kernel hangs up on a frozen group whose parent
// dies, and killing the group also ends any server that the child has started.
func isolate(c *exec.Cmd) {
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.Cancel = func() error {
		if err := c.Process.Signal(syscall.Signal(0)); err != nil {
			return err // once it has been waited for, its number may be another's
		}
		return syscall.Kill(-c.Process.Pid, syscall.SIGKILL)
	}
}

func freeze(p *os.Process) error { return p.Signal(syscall.SIGSTOP) }
func thaw(p *os.Process) error   { return p.Signal(syscall.SIGCONT) }
