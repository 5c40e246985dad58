package testserver

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

var announced sync.Map

// Missing skips the test for want of the named program, or fails it when
// WAYPOST_TEST_REQUIRE_SERVERS is 1.
func Missing(t testing.TB, name string) {
	t.Helper()
	if os.Getenv("WAYPOST_TEST_REQUIRE_SERVERS") == "1" {
		t.Fatalf("%s is not installed", name)
	}
	if _, again := announced.LoadOrStore(name, true); !again {
		announce(fmt.Sprintf("%s: skipping the tests that need %s; `make test` installs it\n", filepath.Base(os.Args[0]), name))
	}
	t.Skipf("%s is not installed", name)
}

// announce writes to the go command's own pipe or terminal, because without -v
// it hides all that a passing package prints.
func announce(line string) {
	for _, path := range []string{fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), "/dev/tty"} {
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
			continue
		}
		if os.WriteFile(path, []byte(line), 0) == nil {
			return
		}
	}
}
