package onefake

import (
	"context"
	"encoding/base64"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func scripted(ar map[string]string) bool { return ar["IPAM_MAD"] != "" && ar["IPAM_MAD"] != "internal" }

// register returns the script's reply in place of the request, whose other attributes are lost.
func (s *Server) register(ar map[string]string) (map[string]string, error) {
	if !scripted(ar) {
		return ar, nil
	}
	return s.reply("register_address_range", "AR", ar, nil)
}

// reply runs a script and returns the vector that it printed.
func (s *Server) reply(script, vector string, ar, address map[string]string) (map[string]string, error) {
	out, err := s.script(script, ar, address)
	if err != nil {
		return nil, err
	}
	t, err := parse(out)
	if err != nil {
		return nil, err
	}
	if len(t.vectors(vector)) == 0 {
		return nil, fail("%s not found in IPAM driver response", vector)
	}
	return t.vectors(vector)[0], nil
}

// script runs one of a range's IPAM scripts, if it has them. The caller holds both locks.
func (s *Server) script(name string, ar, address map[string]string) (string, error) {
	if !scripted(ar) {
		return "", nil
	}
	data := tag("AR", fields(ar))
	if address != nil {
		data += tag("ADDRESS", fields(address), tag("SIZE", "1"))
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(s.Remotes, "ipam", ar["IPAM_MAD"], name), strconv.Itoa(len(s.calls)))
	cmd.Stdin = strings.NewReader(base64.StdEncoding.EncodeToString([]byte(tag("IPAM_DRIVER_ACTION_DATA", data))))
	cmd.Dir = s.Remotes
	var stderr strings.Builder
	cmd.Stderr = &stderr
	s.mu.Unlock()
	out, err := cmd.Output()
	s.mu.Lock()
	if err != nil {
		return "", fail("%s (%v)", trim(stderr.String()), err)
	}
	return string(out), nil
}
