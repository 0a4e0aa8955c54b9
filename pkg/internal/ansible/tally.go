package ansible

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// tally follows a run, to say afterwards what it achieved.
type tally struct {
	job Job
	// targeted is our guess until Ansible has applied the limit.
	targeted         []string
	finished, failed map[string]bool
	provisioned      map[string]bool
	// played were in some play; worked ran a task; skipped had one skipped.
	played, worked, skipped map[string]bool
	tasks                   map[string]bool
	faults                  []message
	ended                   bool
}

func newTally(job Job) *tally {
	t := &tally{job: job, provisioned: set(nil), played: set(nil), worked: set(nil), skipped: set(nil), tasks: set(nil)}
	only := set(job.Only)
	for _, host := range job.Hosts {
		if len(only) == 0 || only[host.Name] {
			t.targeted = append(t.targeted, host.Name)
		}
		if host.InstanceID != "" {
			t.provisioned[host.Name] = true
		}
	}
	return t
}

func set(names []string) map[string]bool {
	members := make(map[string]bool, len(names))
	for _, name := range names {
		members[name] = true
	}
	return members
}

func (t *tally) record(m message) {
	switch m.Kind {
	case kindStart:
		t.targeted = m.Hosts
	case kindProgress, kindEnd:
		t.finished, t.failed, t.ended = set(m.Hosts), set(m.Failed), m.Kind == kindEnd
	case KindPlay:
		for _, host := range m.Hosts {
			t.played[host] = true
		}
	case KindResult:
		if m.Status == StatusFailed || m.Status == StatusUnreachable {
			t.faults = append(t.faults, m)
		}
		switch {
		case m.Chore || m.Status == StatusUnreachable:
		case m.Status == StatusSkipped:
			t.skipped[m.Host] = true
		default:
			// Hosts are those on whose behalf a run_once task ran.
			for _, host := range append(m.Hosts, m.Host) {
				t.worked[host] = true
			}
			t.tasks[m.ID] = true
		}
	}
}

func (t *tally) result(keys map[string][]string) Result {
	r := Result{HostKeys: keys, Tasks: len(t.tasks)}
	for _, host := range t.targeted {
		if t.finished[host] && (t.worked[host] || !t.provisioned[host]) {
			r.Done = append(r.Done, host)
		} else {
			r.Unfinished = append(r.Unfinished, host)
		}
	}
	return r
}

// failures gives one diagnostic for each cause, naming every host that it hit.
func (t *tally) failures(w *workspace) diag.List {
	type cause struct{ id, status, delegate, text string }
	var first []message
	hosts := map[cause][]string{}
	for _, m := range t.faults {
		if t.ended && !t.failed[m.Host] {
			continue // The playbook cleared the error.
		}
		c := cause{m.ID, m.Status, m.Delegate, m.Message}
		if hosts[c] == nil {
			first = append(first, m)
		}
		hosts[c] = append(hosts[c], m.Host)
	}
	var list diag.List
	for _, m := range first {
		names := hosts[cause{m.ID, m.Status, m.Delegate, m.Message}]
		slices.Sort(names)
		who := hostList(names)
		if m.Delegate != "" {
			who = fmt.Sprintf("host %s (acting for %s)", m.Delegate, who)
		}
		d := diag.Errorf("task %q failed on %s: %s", m.Task, who, m.Message)
		if m.Status == StatusUnreachable {
			d = diag.Errorf("task %q could not reach %s: %s", m.Task, who, m.Message)
			if keyChanged(m.Message) {
				d = changedKey(who)
			}
		}
		list = append(list, d.At(w.place(m.File), m.Line))
	}
	return list
}

// idleness says why a run that Ansible calls a success was not one.
func (t *tally) idleness() diag.List {
	if len(t.provisioned) == 0 {
		return nil
	}
	var unplayed, unselected, skipped []string
	for _, host := range t.targeted {
		switch {
		case t.worked[host] || !t.provisioned[host] && len(t.tasks) > 0:
		case !t.played[host]:
			unplayed = append(unplayed, host)
		case t.skipped[host]:
			skipped = append(skipped, host)
		default:
			unselected = append(unselected, host)
		}
	}
	var list diag.List
	if len(t.targeted) == 0 {
		list = append(list, t.noHost())
	}
	if len(unplayed) > 0 {
		list = append(list, diag.Errorf("no play matched %s, so no task ran there", hostList(unplayed)).
			Fix("make the `hosts:` of a play name a group of the inventory template"))
	}
	if len(unselected) > 0 {
		list = append(list, diag.Errorf("the tags %q selected no task for %s", cmp.Or(t.job.Tags, "all"), hostList(unselected)).
			Fix("give the tasks one of these tags or `always`, or set onedeploy_tags in the template's header"))
	}
	if len(skipped) > 0 {
		list = append(list, diag.Errorf("every task was skipped on %s", hostList(skipped)).Fix("check the tasks' `when:` conditions"))
	}
	for i := range list {
		list[i].File = driverPrefix + playbook
	}
	return list
}

func (t *tally) noHost() diag.Diagnostic {
	names := make([]string, len(t.job.Hosts))
	for i, host := range t.job.Hosts {
		names[i] = host.Name
	}
	asked := strings.Trim(t.job.Limit+","+strings.Join(t.job.Only, ","), ",")
	return diag.Errorf("no host matched %q", cmp.Or(asked, "all")).Fix("the inventory has %s", hostList(names))
}

func hostList(names []string) string {
	const shown = 20
	switch {
	case len(names) == 0:
		return "no hosts"
	case len(names) == 1:
		return "host " + names[0]
	case len(names) > shown:
		return fmt.Sprintf("hosts %s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return "hosts " + strings.Join(names, ", ")
}
