package opennebula

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/oneform-go/oneform/pkg/diag"
)

// A network's states.
const (
	networkInit     = 0
	networkCreating = 2
	networkDeleting = 3
	networkDone     = 4
	networkError    = 5
)

// quietNetwork reads a network once the daemon has finished changing it. A
// read does not wait for an earlier call that still runs an IPAM script, but a
// change does, and releasing from a range that cannot exist changes nothing.
func (c *Client) quietNetwork(ctx context.Context, id int) (node, error) {
	nothing := vector("LEASES", map[string]string{"AR_ID": strconv.Itoa(math.MaxInt32), "IP": "0.0.0.0"})
	if err := c.do(ctx, "vn.release", id, document(nothing)); err != nil {
		return node{}, err
	}
	return c.fetch(ctx, "vn.info", id)
}

// idleNetwork waits for the network driver's create or delete action. It returns nil for a network that is gone.
func (c *Client) idleNetwork(ctx context.Context, id int) (*node, error) {
	return c.await(ctx, network, id, func(vn *node) bool {
		return !slices.Contains([]int{networkInit, networkCreating, networkDeleting, networkDone}, vn.number("STATE"))
	})
}

func (c *Client) readyNetwork(ctx context.Context, id int) (node, error) {
	vn, err := c.idleNetwork(ctx, id)
	switch {
	case err != nil:
		return node{}, err
	case vn == nil:
		return node{}, diag.Errorf("network %d was being deleted", id).Fix("retry to create it again")
	case vn.number("STATE") == networkError:
		return node{}, diag.Errorf("OpenNebula's network driver failed: %s", c.redact(vn.text("TEMPLATE/ERROR"))).
			Fix("put that right, run `onevnet delete %d`, then retry", id)
	}
	return *vn, nil
}
