// Package terraform drives Terraform and OpenTofu, and reads their plans and states.
package terraform

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/oneform-go/oneform/pkg/diag"
)

// The kinds of tool, by the names of their binaries.
const (
	OpenTofu  = "tofu"
	Terraform = "terraform"
)

// MinVersion is the oldest release of either tool with all that we and the
// bundled drivers use. OpenTofu's first release is newer.
const MinVersion = "1.4.0"

// InstallHint says where the tools come from.
const InstallHint = "install OpenTofu (https://opentofu.org/docs/intro/install/) or Terraform (https://developer.hashicorp.com/terraform/install), or name the binary in ONEFORM_TERRAFORM"

// Tool is one binary.
type Tool struct {
	Path string
	// Kind is OpenTofu or Terraform.
	Kind string
}

// Find returns the binary that setting names, or else tofu or terraform on PATH.
// When kind is set, only a tool of that kind will do.
func Find(ctx context.Context, setting, kind string) (Tool, error) {
	if setting != "" {
		tool, err := lookUp(ctx, setting)
		if err != nil {
			return Tool{}, diag.Errorf("the Terraform binary %q cannot be run: %v", setting, err).
				Fix("correct ONEFORM_TERRAFORM, or `terraform` in config.yaml")
		}
		if kind == "" || tool.Kind == kind {
			return tool, nil
		}
	}
	for _, name := range []string{OpenTofu, Terraform} {
		if kind == "" || kind == name {
			if tool, err := lookUp(ctx, name); err == nil {
				return tool, nil
			}
		}
	}
	if kind != "" {
		return Tool{}, diag.Errorf("this provision was created with %s, which is not on PATH", kind).
			Fix("install %s, or name it in ONEFORM_TERRAFORM; a provision stays with the tool that created it", kind)
	}
	return Tool{}, diag.Errorf("neither tofu nor terraform is on PATH").Fix(InstallHint)
}

// lookUp asks the binary what it is only when its name does not say.
func lookUp(ctx context.Context, name string) (Tool, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return Tool{}, err
	}
	tool := Tool{Path: path, Kind: filepath.Base(path)}
	if tool.Kind != OpenTofu && tool.Kind != Terraform {
		tool.Kind, _, err = tool.identify(ctx)
	}
	return tool, err
}

// Version asks the binary for its version.
func (t Tool) Version(ctx context.Context) (string, error) {
	_, version, err := t.identify(ctx)
	return version, err
}

func (t Tool) identify(ctx context.Context) (kind, version string, err error) {
	cmd := exec.CommandContext(ctx, t.Path, "version")
	cmd.Env = environment(cmd.Environ())
	output, err := cmd.Output()
	if err != nil {
		return "", "", fmt.Errorf("run %s version: %w", t.Path, err)
	}
	match := regexp.MustCompile(`(?m)^(OpenTofu|Terraform) v(\S+)`).FindStringSubmatch(string(output))
	if match == nil {
		return "", "", fmt.Errorf("%s is neither Terraform nor OpenTofu", t.Path)
	}
	if match[1] == "OpenTofu" {
		return OpenTofu, match[2], nil
	}
	return Terraform, match[2], nil
}

// environment is the user's, without what would send the state elsewhere, change
// a plan behind our back or delay the writing of state.
func environment(user []string) []string {
	env := make([]string, 0, len(user)+3)
	for _, entry := range user {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "TF_WORKSPACE", name == "TF_DATA_DIR", name == "TF_STATE_PERSIST_INTERVAL", name == "TF_ENCRYPTION",
			strings.HasPrefix(name, "TF_CLI_ARGS") && name != "TF_CLI_ARGS_init", strings.HasPrefix(name, "ONEFORM_VAR_"):
			continue
		case value != "" && (name == "TF_CLI_CONFIG_FILE" || name == "TF_PLUGIN_CACHE_DIR" || name == "TF_LOG_PATH"):
			// The tool runs in another directory than the user did.
			if path, err := filepath.Abs(value); err == nil {
				entry = name + "=" + path
			}
		}
		env = append(env, entry)
	}
	return append(env, "TF_IN_AUTOMATION=1", "TF_INPUT=0", "CHECKPOINT_DISABLE=1")
}
