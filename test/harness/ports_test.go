package harness

import (
	"fmt"
	"net"
	"os/exec"
	"sync"
	"testing"
)

func TestAPortIsFreeWhileOtherTestsStartProcesses(t *testing.T) {
	var starters sync.WaitGroup
	t.Cleanup(starters.Wait)
	for range 4 {
		starters.Go(func() {
			for t.Context().Err() == nil {
				_ = exec.Command("true").Run() // Only its start matters.
			}
		})
	}
	for range 300 {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", FreePort(t)))
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
	}
}
