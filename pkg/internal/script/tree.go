package script

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// killTree kills a session leader's process group and, where /proc lists them,
// the rest of its session and the descendants that left it.
func killTree(leader int) {
	// A stopped process starts no more, and its children keep their parent.
	_ = syscall.Kill(-leader, syscall.SIGSTOP)
	tree := map[int]bool{leader: true}
	for grew := true; grew; {
		grew = false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil || tree[pid] {
				continue
			}
			if parent, session := lineage(pid); tree[parent] || session == leader {
				tree[pid], grew = true, true
				_ = syscall.Kill(pid, syscall.SIGSTOP)
			}
		}
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	for pid := range tree {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// lineage returns zeros for a process that is gone.
func lineage(pid int) (parent, session int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	var group int
	// The program's name, in parentheses, may itself hold spaces and parentheses.
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group, &session)
	return parent, session
}
