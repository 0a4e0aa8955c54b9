package opennebula

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The daemon's error codes that change what we do.
const (
	codeAuthentication = 0x100
	codeNoExists       = 0x400
)

// refusal is the daemon's own "no". After any other error, a call may or may
// not have taken effect.
type refusal struct {
	code    int
	message string
}

func (r refusal) Error() string { return "OpenNebula: " + r.message }

func refused(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

func missing(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.code == codeNoExists
}

// unlessMissing makes a removal idempotent.
func unlessMissing(err error) error {
	if missing(err) {
		return nil
	}
	return err
}

// call runs one.<method> with arguments that are strings, ints or bools.
func (c *Client) call(ctx context.Context, method string, args ...any) (string, error) {
	timeout := c.timeout
	if strings.HasPrefix(method, "vn.") && method != "vn.info" {
		// These run IPAM scripts, or queue behind a call that does.
		timeout = c.scriptTimeout
	}
	body, err := c.post(ctx, timeout, request("one."+method, append([]any{c.auth}, args...)))
	if ctx.Err() != nil && err != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", diag.Errorf("calling one.%s at %s: %s", method, c.endpoint, c.redact(err.Error())).
			Fix("check that OpenNebula runs, and that this is its XML-RPC endpoint")
	}
	result, no, err := response(body)
	switch {
	case err != nil:
		return "", diag.Errorf("the reply of %s to one.%s is not OpenNebula's", c.endpoint, method).
			Fix("name its XML-RPC endpoint, by default on port 2633 under /RPC2")
	case no != nil && no.code == codeAuthentication:
		return "", diag.Errorf("OpenNebula at %s does not accept the credentials", c.endpoint).
			Fix("check the user and password in the file that ONE_AUTH names; a login token may have expired")
	case no != nil:
		return "", refusal{no.code, c.redact(strings.TrimSpace(no.message))}
	}
	return result, nil
}

// do is call for a result that does not matter.
func (c *Client) do(ctx context.Context, method string, args ...any) error {
	_, err := c.call(ctx, method, args...)
	return err
}

// allocate is call for a result that is a new object's id.
func (c *Client) allocate(ctx context.Context, kind string, args ...any) (int, error) {
	result, err := c.call(ctx, kind+".allocate", args...)
	if err != nil {
		return 0, err
	}
	id, err := strconv.Atoi(strings.TrimSpace(result))
	if err != nil {
		return 0, fmt.Errorf("one.%s.allocate returned no id", kind)
	}
	return id, nil
}

// fetch is call for a result that is an XML document.
func (c *Client) fetch(ctx context.Context, method string, args ...any) (node, error) {
	result, err := c.call(ctx, method, args...)
	if err != nil {
		return node{}, err
	}
	var n node
	if xml.Unmarshal([]byte(result), &n) != nil {
		return node{}, fmt.Errorf("one.%s returned malformed XML", method)
	}
	return n, nil
}

// await polls an object until done accepts it. A deleted object is a nil node.
func (c *Client) await(ctx context.Context, kind string, id int, done func(*node) bool) (*node, error) {
	deadline := time.Now().Add(c.scriptTimeout)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		n, err := c.fetch(ctx, kind+".info", id)
		if missing(err) {
			return nil, nil
		}
		if err != nil || done(&n) {
			return &n, err
		}
		if time.Now().After(deadline) {
			return nil, diag.Errorf("OpenNebula is still busy with %s %d after %s", nounOf(kind), id, c.scriptTimeout).Fix("see oned.log, then retry")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *Client) post(ctx context.Context, timeout time.Duration, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "text/xml")
	reply, err := c.http.Do(req)
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 == 3 {
		return nil, fmt.Errorf("it redirects (HTTP %d), and the password is sent nowhere else", reply.StatusCode)
	}
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d", reply.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(reply.Body, c.replyLimit+1))
	if int64(len(data)) > c.replyLimit {
		return nil, fmt.Errorf("the reply is longer than %d bytes", c.replyLimit)
	}
	return data, err
}

// redact removes the password, as it is and as it was sent, from a message of the server's.
func (c *Client) redact(message string) string {
	_, password, _ := strings.Cut(c.auth, ":")
	return strings.NewReplacer(escape(password), "__redacted__", password, "__redacted__").Replace(message)
}

func request(method string, args []any) []byte {
	b := []byte(`<?xml version="1.0" encoding="UTF-8"?><methodCall><methodName>` + method + `</methodName><params>`)
	for _, arg := range args {
		kind, text := "string", fmt.Sprint(arg)
		switch arg := arg.(type) {
		case int:
			kind = "i4"
		case bool:
			kind, text = "boolean", "0"
			if arg {
				text = "1"
			}
		}
		b = fmt.Appendf(b, "<param><value><%s>%s</%[1]s></value></param>", kind, escape(text))
	}
	return append(b, "</params></methodCall>"...)
}

// response reads the daemon's [ok, result or message, code], or an XML-RPC fault.
func response(body []byte) (string, *refusal, error) {
	var reply struct {
		XMLName xml.Name `xml:"methodResponse"`
		Values  []node   `xml:"params>param>value>array>data>value"`
		Fault   []node   `xml:"fault>value>struct>member"`
	}
	if err := xml.Unmarshal(body, &reply); err != nil {
		return "", nil, err
	}
	for _, member := range reply.Fault {
		if member.text("name") == "faultString" {
			return "", &refusal{message: scalar(member.child("value"))}, nil
		}
	}
	if len(reply.Values) < 3 {
		return "", nil, io.ErrUnexpectedEOF
	}
	if strings.TrimSpace(scalar(reply.Values[0])) == "1" {
		return scalar(reply.Values[1]), nil, nil
	}
	code, err := strconv.Atoi(strings.TrimSpace(scalar(reply.Values[2])))
	return "", &refusal{code, scalar(reply.Values[1])}, err
}

// scalar returns the text of a <value>, whose type element is optional.
func scalar(value node) string {
	if len(value.Children) > 0 {
		return value.Children[0].Text
	}
	return value.Text
}
