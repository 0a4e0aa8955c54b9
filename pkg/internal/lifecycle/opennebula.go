package lifecycle

import (
	"cmp"
	"context"
	"encoding/json"
	"net/netip"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/oneform-go/oneform/pkg/internal/opennebula"
	"github.com/oneform-go/oneform/pkg/internal/provision"
	"github.com/oneform-go/oneform/pkg/inventory"
)

// bindOpenNebula ties a new provision to the OpenNebula of the settings, if there is one, once that answers.
func (m *Manager) bindOpenNebula(ctx context.Context, s *subject) error {
	if m.settings.OneXMLRPC == "" {
		return nil
	}
	s.record.OpenNebula = &provision.OpenNebula{Endpoint: m.settings.OneXMLRPC, Token: newToken()}
	client, err := m.oneClient(s)
	if err == nil {
		s.record.OpenNebula.Version, err = client.Version(ctx)
	}
	return err
}

// oneAuth is empty for a provision without OpenNebula.
func (m *Manager) oneAuth(s *subject) (string, error) {
	if s.record.OpenNebula == nil {
		return "", nil
	}
	auth, err := opennebula.ReadAuth(m.settings.OneAuth)
	_, password, _ := strings.Cut(auth, ":")
	s.redactor.Add(password)
	return auth, err
}

func (m *Manager) oneClient(s *subject) (*opennebula.Client, error) {
	auth, err := m.oneAuth(s)
	if err != nil {
		return nil, err
	}
	return opennebula.New(s.record.OpenNebula.Endpoint, auth)
}

func (m *Manager) oneVersion(record *provision.Record) string {
	if record.OpenNebula == nil {
		return m.settings.OneVersion
	}
	return cmp.Or(m.settings.OneVersion, record.OpenNebula.Version)
}

// frontend is the setting, or else OpenNebula's host. A playbook reconfigures the
// front end, so this machine is never taken for it unless the setting says so.
func (m *Manager) frontend(record *provision.Record) string {
	if m.settings.FrontendIP != "" || record.OpenNebula == nil {
		return m.settings.FrontendIP
	}
	endpoint, err := url.Parse(record.OpenNebula.Endpoint)
	if err != nil {
		return ""
	}
	host := strings.ToLower(endpoint.Hostname())
	self, _ := os.Hostname()
	if address, err := netip.ParseAddr(host); err == nil && (address.IsLoopback() || address.IsUnspecified()) || host == "localhost" || strings.EqualFold(host, self) {
		return ""
	}
	return host
}

// objectSet is what OpenNebula should hold for the given objects and the record's hosts.
func (s *subject) objectSet(objects inventory.Objects) opennebula.Set {
	convert := func(declared []inventory.Object) (converted []opennebula.Object) {
		for _, object := range declared {
			converted = append(converted, opennebula.Object{Name: object.Name, Template: object.Template})
		}
		return converted
	}
	set := opennebula.Set{
		Mark: s.mark(), Cluster: opennebula.Object{Name: s.record.Name},
		Datastores: convert(objects.Datastores), Networks: convert(objects.Networks), HostTemplate: objects.HostTemplate,
	}
	for _, host := range s.record.Hosts {
		set.Hosts = append(set.Hosts, opennebula.Host{Address: host.Address, ResourceID: host.InstanceID})
	}
	return set
}

// mark has the tags as anyone may see them.
func (s *subject) mark() opennebula.Mark {
	record := s.record
	tags := Tags(record, s.spec.Shown)
	for name := range ownTags(record) {
		delete(tags, name)
	}
	return opennebula.Mark{ProvisionID: record.ID, ProviderID: record.ProviderID, Driver: record.Spec.Driver, Tags: tags, Token: record.OpenNebula.Token}
}

// checkObjects asks OpenNebula, before anything is created, whether it would take the objects.
func (r *run) checkObjects(ctx context.Context, objects inventory.Objects) error {
	if r.record.OpenNebula == nil {
		return nil
	}
	client, err := r.oneClient(&r.subject)
	if err != nil {
		return err
	}
	set := r.objectSet(objects)
	var addresses []string
	_ = json.Unmarshal(r.variables()[hostList], &addresses)
	for _, address := range addresses {
		if !r.record.Operation.Committed && !slices.ContainsFunc(set.Hosts, func(host opennebula.Host) bool { return host.Address == address }) {
			set.Hosts = append(set.Hosts, opennebula.Host{Address: address, ResourceID: address})
		}
	}
	return client.CheckEnsure(ctx, set)
}

// ensureObjects makes OpenNebula hold exactly the provision's objects, and returns them with its ids and names.
func (r *run) ensureObjects(ctx context.Context, c inventory.Context) (inventory.Objects, error) {
	objects, err := r.declared(c)
	if err != nil {
		return objects, err
	}
	client, err := r.oneClient(&r.subject)
	if err != nil {
		return objects, err
	}
	if r.record.OpenNebula.Version, err = client.Version(ctx); err != nil {
		return objects, err
	}
	// A replaced host goes first, since its successor may have its address, which is its name there.
	wanted := r.objectSet(objects)
	if err := client.Prune(ctx, wanted, r.opts.Force); err != nil {
		return objects, err
	}
	set, err := client.Ensure(ctx, wanted)
	if err != nil {
		return objects, err
	}
	r.record.ClusterID = set.Cluster.ID
	for i, host := range set.Hosts {
		r.record.Hosts[i].ID = *host.ID
	}
	for i, network := range set.Networks {
		objects.Networks[i].ID, objects.Networks[i].Name = network.ID, network.Name
	}
	for i, datastore := range set.Datastores {
		objects.Datastores[i].ID, objects.Datastores[i].Name = datastore.ID, datastore.Name
	}

	// An object's template may use another's id, which was a stand-in until now.
	c.Objects = objects
	rendered, err := r.render(c)
	if err != nil {
		return objects, err
	}
	if final := r.objectSet(rendered.Objects()); !reflect.DeepEqual(final, wanted) {
		_, err = client.Ensure(ctx, final)
	}
	return objects, err
}

// pruning says whether to remove objects, or only to check that they could be.
type pruning bool

const (
	prune      pruning = true
	checkPrune pruning = false
)

// pruneHosts prunes the hosts with the given instance ids.
func (r *run) pruneHosts(ctx context.Context, leaving []string, do pruning) error {
	if r.record.OpenNebula == nil {
		return nil
	}
	c, err := r.templateContext(ctx, &r.subject)
	if err != nil {
		return err
	}
	objects, err := r.declared(c)
	if err != nil {
		return err
	}
	keep := r.objectSet(objects)
	keep.Hosts = slices.DeleteFunc(keep.Hosts, func(host opennebula.Host) bool { return slices.Contains(leaving, host.ResourceID) })
	return r.pruneObjects(ctx, &keep, do)
}

// pruneObjects prunes to keep, or to nothing. Force gets past an OpenNebula that
// cannot be reached, so that losing it never keeps machines running.
func (r *run) pruneObjects(ctx context.Context, keep *opennebula.Set, do pruning) error {
	if r.record.OpenNebula == nil {
		return nil
	}
	client, err := r.oneClient(&r.subject)
	if err == nil {
		_, err = client.Version(ctx)
	}
	switch {
	case err != nil && r.opts.Force && keep == nil && ctx.Err() == nil:
		r.log(provision.LevelWarning, "OpenNebula cannot be reached, so any objects of this provision stay there: %v", err)
		return nil
	case err != nil:
		return err
	case keep == nil:
		keep = &opennebula.Set{Mark: r.mark()}
	}
	if do == checkPrune {
		return client.CheckPrune(ctx, *keep, r.opts.Force)
	}
	return client.Prune(ctx, *keep, r.opts.Force)
}
