package testserver

import (
	"errors"
	"os/exec"
	"strconv"
	"syscall"
)

// Start starts a program that is killed when the test binary ends, even if it is
// frozen then. The channel is closed once it has ended and cmd.ProcessState is set.
func Start(cmd *exec.Cmd) (exited chan struct{}, _ error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	// The janitor's input ends with the test binary, however that ends.
	janitor := exec.Command("sh", "-c", `read -r line; kill -s KILL "$1"`, "sh", strconv.Itoa(cmd.Process.Pid))
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	exited = make(chan struct{})
	go func() {
		defer close(exited)
		_, _, _ = cmd.Wait(), janitor.Process.Kill(), janitor.Wait()
	}()
	return exited, nil
}
