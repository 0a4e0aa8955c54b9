package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/oneform"
)

// liveRows is the most lines that the redrawn block takes, however many hosts there are.
const liveRows = 10

// live is the block at the bottom of a terminal that shows the current stage.
// It leaves the terminal's modes alone, so there is nothing to restore if we are killed.
type live struct {
	p     *Printer
	drawn int // lines of the block now on the screen

	current *stageView
}

// stageView is what is known of the stage in progress.
type stageView struct {
	state oneform.State
	began time.Time
	// busy are the resources and hosts being waited for, oldest first.
	busy      []busyItem
	resources map[string]bool
	hosts     map[string]bool
	tasks     int

	task      string
	taskBegan time.Time
	results   []oneform.Event
}

type busyItem struct {
	key, label string
	began      time.Time
}

func (l *live) event(e oneform.Event, now time.Time) {
	if e.Kind == provision.EventStage {
		if l.current != nil && l.current.state == e.Stage {
			return
		}
		l.finish(!provision.IsFailure(e.Stage), now)
		if provision.IsWorking(e.Stage) {
			l.begin(e.Stage, now)
		}
		return
	}
	if l.current == nil && e.Kind != provision.EventMessage && provision.IsWorking(e.Stage) {
		l.begin(e.Stage, now)
	}
	if l.current != nil {
		l.current.take(e, now)
	}
	switch {
	case e.Level == provision.LevelError:
		l.keep(l.p.Bad("✗"), e.Message)
	case e.Level == provision.LevelWarning:
		l.keep(l.p.Caution("!"), e.Message)
	case e.Kind == provision.EventMessage, isRemark(e):
		l.keep(l.p.Faint("·"), e.Message)
	}
}

// isRemark reports whether a task's result says more than its status, as a debug task's does.
func isRemark(e oneform.Event) bool {
	return e.Kind == provision.EventTask && e.Host != "" && e.Status != "skipped" && strings.Contains(e.Message, ": "+e.Status+": ")
}

func (l *live) begin(state oneform.State, now time.Time) {
	l.current = &stageView{state: state, began: now, resources: map[string]bool{}, hosts: map[string]bool{}}
}

func (s *stageView) take(e oneform.Event, now time.Time) {
	switch e.Kind {
	case provision.EventResource:
		s.track(e.Resource, e.Message, e.Status == "started", now)
		if e.Status == "done" {
			s.resources[e.Resource] = true
		}
	case provision.EventHost:
		s.track(e.Host, e.Message, e.Status == "waiting", now)
	case provision.EventTask:
		if e.Host == "" {
			s.task, s.taskBegan, s.results = e.Task, now, nil
			s.tasks++
		} else {
			s.hosts[e.Host] = true
			s.results = append(s.results, e)
		}
	}
}

func (s *stageView) track(key, label string, busy bool, now time.Time) {
	i := slices.IndexFunc(s.busy, func(item busyItem) bool { return item.key == key })
	switch {
	case busy && i < 0:
		s.busy = append(s.busy, busyItem{key, label, now})
	case !busy && i >= 0:
		s.busy = slices.Delete(s.busy, i, i+1)
	}
}

// keep prints a message that scrolls away with the rest of the output.
func (l *live) keep(mark Text, message string) {
	l.erase()
	first, rest, more := strings.Cut(strings.TrimSpace(message), "\n")
	l.p.Linef("  %s %s", mark, first)
	if more {
		l.p.Block("    ", rest)
	}
}

// finish replaces the block with one line about the stage.
func (l *live) finish(ok bool, now time.Time) {
	l.erase()
	if l.current == nil {
		return
	}
	mark := l.p.Good("✓")
	if !ok {
		mark = l.p.Bad("✗")
	}
	l.p.Linef("%s", l.headline(mark, now))
	l.current = nil
}

func (l *live) headline(mark Text, now time.Time) Text {
	s := l.current
	var facts []string
	if n := len(s.resources); n > 0 {
		facts = append(facts, Count(n, "resource"))
	}
	if n := len(s.hosts); n > 0 {
		facts = append(facts, Count(s.tasks, "task")+" on "+Count(n, "host"))
	}
	facts = append(facts, elapsed(now.Sub(s.began)))
	return Textf("%s %s %s", mark, stageTitle(s.state), l.p.Faint(strings.Join(facts, ", ")))
}

func stageTitle(state oneform.State) string {
	titles := map[oneform.State]string{
		provision.Pending:           "Starting",
		provision.Init:              "Initialising",
		provision.Planning:          "Planning",
		provision.Applying:          "Applying",
		provision.Scaling:           "Scaling",
		provision.ConfiguringOne:    "Registering hosts",
		provision.Configuring:       "Configuring hosts",
		provision.DeprovisioningOne: "Unregistering hosts",
		provision.Deprovisioning:    "Destroying",
		provision.WaitingApproval:   "Waiting for approval",
		provision.Running:           "Running",
		provision.Done:              "Torn down",
	}
	if provision.IsFailure(state) {
		return "Stopped"
	}
	if title, ok := titles[state]; ok {
		return title
	}
	return string(state)
}

// frame returns the block, in at most rows lines.
func (l *live) frame(now time.Time, rows int) []Text {
	s := l.current
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	turn := int(now.Sub(s.began)/(100*time.Millisecond)) % len(spinner)
	block := []Text{l.headline(l.p.Accent(string(spinner[turn])), now)}
	if s.task != "" {
		block = append(block, Textf("  %s %s", s.task, l.p.Faint(tally(s.results)+elapsed(now.Sub(s.taskBegan)))))
	}
	for i, item := range s.busy {
		if left := len(s.busy) - i; len(block) >= rows-1 && left > 1 {
			block = append(block, Textf("  %s", l.p.Faint(fmt.Sprintf("… and %d more", left))))
			break
		}
		block = append(block, Textf("  %s %s", item.label, l.p.Faint(elapsed(now.Sub(item.began)))))
	}
	room := max(rows-len(block), 0)
	for _, result := range s.results[max(len(s.results)-room, 0):] {
		paint := l.p.Good
		switch result.Status {
		case "changed", "ignored":
			paint = l.p.Caution
		case "failed", "unreachable":
			paint = l.p.Bad
		}
		block = append(block, Textf("    %s %s", result.Host, paint(result.Status)))
	}
	return block[:min(len(block), rows)]
}

func tally(results []oneform.Event) string {
	counts := map[string]int{}
	for _, result := range results {
		counts[result.Status]++
	}
	var b strings.Builder
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&b, "%d %s, ", counts[status], status)
	}
	return b.String()
}

func (l *live) draw(now time.Time) {
	if l.current == nil {
		return
	}
	width, height := l.p.size()
	block := l.frame(now, max(min(liveRows, height-1), 1))
	// One write, with each line cleared as it is replaced, does not flicker.
	var b strings.Builder
	b.WriteString(l.rewind())
	for _, line := range block {
		// A line that wrapped would make the block taller than we know.
		b.WriteString(ansi.Truncate(string(line), width-1, "…") + ansi.EraseLineRight + "\n")
	}
	b.WriteString(ansi.EraseScreenBelow)
	l.p.write(b.String())
	l.drawn = len(block)
}

func (l *live) rewind() string {
	if l.drawn == 0 {
		return "\r"
	}
	return "\r" + ansi.CursorUp(l.drawn)
}

func (l *live) erase() {
	if l.drawn > 0 {
		l.p.write(l.rewind() + ansi.EraseScreenBelow)
		l.drawn = 0
	}
}
