package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

var errNotFound = errors.New("not found")

type client struct{ endpoint, key, region string }

// call sends in and fills out, as JSON. A change is never abandoned on an
// interrupt: the cloud may carry it out, and Terraform has to hear of that.
func (c *client) call(ctx context.Context, method, path string, in, out any) error {
	if method != http.MethodGet {
		ctx = context.WithoutCancel(ctx)
	}
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, method, c.endpoint+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.key)
	req.Header.Set("Region", c.region)
	// A transport of its own has no proxy, and no reused connection on which
	// the request could be sent twice.
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	switch {
	case err != nil:
		return err
	case resp.StatusCode == http.StatusNotFound:
		return errNotFound
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("%s: %s", resp.Status, strings.TrimSpace(string(reply)))
	case out == nil:
		return nil
	}
	return json.Unmarshal(reply, out)
}

// remove succeeds for what is already gone.
func (c *client) remove(ctx context.Context, path string) error {
	if err := c.call(ctx, http.MethodDelete, path, nil, nil); !errors.Is(err, errNotFound) {
		return err
	}
	return nil
}
