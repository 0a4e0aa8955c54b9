package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/oneform-go/oneform/pkg/cli/internal/view"
)

// version is set by the linker, with -X, in a release.
var version string

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version",
		Example: examples(`oneform version --json`),
		Args:    arguments(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			a.showVersion()
			return nil
		},
	}
}

func (a *app) showVersion() {
	release := version
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		release = info.Main.Version
	}
	if release == "" || release == "(devel)" {
		release = "dev"
	}
	a.show(map[string]string{"version": release, "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH}, func(out *view.Printer) {
		out.Linef("oneform %s (%s, %s/%s)", release, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	})
}
