// Package onefake is an OpenNebula daemon for tests: the XML-RPC calls that
// oneform makes, on loopback, with the real daemon's quirks. The contract suite
// in package opennebula keeps the two alike. It shares no code with that
// package, so that a mistake there is not repeated here.
package onefake

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Version is what the fake reports.
const Version = "7.4.0"

// Server is a running fake.
type Server struct {
	URL  string // the XML-RPC endpoint
	Auth string // user:password
	// Remotes is where it finds ipam/<IPAM_MAD>/<script>. Unlike the daemon, it
	// needs no list of the names that it may call.
	Remotes string

	t testing.TB

	// A change holds both locks, but lets go of mu while a script runs: as in
	// the daemon, reads go ahead meanwhile and other changes wait.
	changing, mu sync.Mutex
	objects      []*object
	lastID       map[Kind]int
	calls        []string
	hook         func(method string) Fault
}

// Fault is what goes wrong with one call.
type Fault int

// The faults.
const (
	None        Fault = iota
	Refuse            // an error reply, and no effect
	LoseRequest       // the connection breaks, and no effect
	LoseReply         // the call takes effect, and the connection breaks
)

// New starts a fake with the default cluster. It ends with the test.
func New(t testing.TB) *Server {
	s := &Server{Auth: "oneadmin:fake-password", Remotes: t.TempDir(), t: t, lastID: map[Kind]int{Cluster: 99, Datastore: 99, Network: -1, Host: -1, VM: -1, Image: -1}}
	s.objects = []*object{{kind: Cluster, name: "default"}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/RPC2"
	return s
}

// SetFault has hook decide the fate of each call, given a method such as
// "one.host.allocate". It runs before the call, and may use the Server. nil removes it.
func (s *Server) SetFault(hook func(method string) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

// Calls returns the methods called so far, in order.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// The daemon's error codes.
const (
	codeAuthentication = 0x100
	codeNoExists       = 0x400
	codeAction         = 0x800
)

type failure struct {
	code    int
	message string
}

func (f failure) Error() string { return f.message }

func fail(format string, args ...any) error { return failure{codeAction, fmt.Sprintf(format, args...)} }

// params are a call's arguments after the credentials. Reading one as the wrong type is a fault.
type params []element

type wrongType int

func (p params) typed(i int, types ...string) string {
	if i >= len(p) || !slices.Contains(types, p[i].XMLName.Local) {
		panic(wrongType(i))
	}
	return p[i].Text
}

func (p params) text(i int) string { return p.typed(i, "string") }

func (p params) number(i int) int {
	n, _ := strconv.Atoi(p.typed(i, "i4", "int"))
	return n
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var call struct {
		Method string    `xml:"methodName"`
		Values []element `xml:"params>param>value"`
	}
	if r.Method != http.MethodPost || r.URL.Path != "/RPC2" || xml.NewDecoder(r.Body).Decode(&call) != nil {
		http.NotFound(w, r)
		return
	}
	var args params
	for _, value := range call.Values {
		args = append(args, value.Children...)
	}
	s.mu.Lock()
	s.calls = append(s.calls, call.Method)
	hook, fault := s.hook, None
	s.mu.Unlock()
	if hook != nil {
		fault = hook(call.Method)
	}
	var reply string
	if fault != LoseRequest {
		reply = s.answer(call.Method, args, fault)
	}
	if fault == LoseRequest || fault == LoseReply {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	fmt.Fprint(w, xml.Header, "<methodResponse>", reply, "</methodResponse>")
}

func (s *Server) answer(method string, args params, fault Fault) (reply string) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case wrongType:
			reply = faultReply(fmt.Sprintf("Parameter %d is missing or of the wrong type", p))
		default:
			panic(p)
		}
	}()
	var result any
	var err error
	switch {
	case slices.ContainsFunc(args, func(e element) bool { return strings.ContainsFunc(e.Text, func(r rune) bool { return r > 0xFFFF }) }):
		return faultReply("UTF-8 string contains a character not in the Basic Multilingual Plane")
	case args.text(0) != s.Auth:
		err = failure{codeAuthentication, "User couldn't be authenticated, aborting call."}
	case fault == Refuse:
		err = fail("Refused by the test.")
	default:
		result, err = s.run(method, args[1:])
	}
	ok, code := 1, 0
	if f, failed := err.(failure); failed { //nolint:errorlint // No failure is wrapped.
		ok, code, result = 0, f.code, "["+method+"] "+f.message
	}
	value := fmt.Sprintf("<i4>%v</i4>", result)
	switch result := result.(type) {
	case nil:
		return faultReply("Method '" + method + "' not defined")
	case string:
		value = "<string>" + escape(result) + "</string>"
	}
	return fmt.Sprintf("<params><param><value><array><data><value><boolean>%d</boolean></value><value>%s</value>"+
		"<value><i4>%d</i4></value></data></array></value></param></params>", ok, value, code)
}

func faultReply(message string) string {
	return "<fault><value><struct><member><name>faultCode</name><value><i4>-501</i4></value></member>" +
		"<member><name>faultString</name><value><string>" + escape(message) + "</string></value></member></struct></value></fault>"
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // A Builder never fails.
	return b.String()
}

// run returns neither a result nor an error for a method that it lacks.
func (s *Server) run(method string, args params) (any, error) {
	kind, action, _ := strings.Cut(strings.TrimPrefix(method, "one."), ".")
	if action != "info" && action != "version" {
		s.changing.Lock()
		defer s.changing.Unlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pooled, isPool := strings.CutSuffix(kind, "pool")
	switch _, known := s.lastID[Kind(pooled)]; {
	case method == "one.system.version":
		return Version, nil
	case !known || (isPool && action != "info"):
		return nil, nil
	case isPool:
		return s.pool(Kind(pooled), args), nil
	case action == "allocate":
		return s.allocate(Kind(kind), args)
	}
	o, err := s.get(Kind(kind), args.number(0))
	if err != nil {
		return nil, err
	}
	return s.act(o, action, args)
}
