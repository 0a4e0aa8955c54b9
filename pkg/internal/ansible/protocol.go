package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// The plugin prints one JSON message a line after this marker. It waits for
// answerFile to appear after a message of kindAdmit.
const (
	marker     = "\x1eoneform "
	answerFile = "answer.json"
)

// The kinds of message beyond play, task and result.
const (
	kindStart    = "start"    // Hosts are targeted
	kindAdmit    = "admit"    // Routes need an answer
	kindProgress = "progress" // Hosts are finished, Failed have failed
	kindEnd      = "end"      // the same, for the last time
	kindFatal    = "fatal"    // the plugin cannot go on
)

type message struct {
	Kind, Play, Task, Host, Status, Message string
	// Delegate is the host that ran the task for Host, if another did.
	Delegate string
	// ID tells tasks apart. File and Line are where the task is written.
	ID, File string
	Line     int
	Seconds  float64
	// Chore marks fact gathering and the like, which configure nothing.
	Chore         bool
	Hosts, Failed []string
	Routes        []route
}

// answer lets a play start, or stops Ansible.
type answer struct {
	Stop bool `json:"stop"`
	// Sockets is the directory of the shared connections.
	Sockets string `json:"sockets"`
	// Hosts has, by name, what to add to the ssh arguments. Others applies to
	// a host that the inventory does not know.
	Hosts  map[string]additions `json:"hosts"`
	Others additions            `json:"others"`
}

// additions are ssh arguments. The first value of an option wins, so those in
// Last yield to the driver's own.
type additions struct {
	First []string `json:"first"`
	Last  []string `json:"last"`
}

func decodeMessage(line []byte) (message, bool) {
	var m message
	text, ok := bytes.CutPrefix(line, []byte(marker))
	return m, ok && json.Unmarshal(text, &m) == nil
}

func (w *workspace) answer(a answer) error {
	data, err := json.Marshal(a)
	if err == nil {
		err = w.write(answerFile+".part", data)
	}
	if err == nil {
		err = os.Rename(w.path(answerFile+".part"), w.path(answerFile))
	}
	if err != nil {
		return fmt.Errorf("answer Ansible: %w", err)
	}
	return nil
}
