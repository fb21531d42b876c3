package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/internal/report"
)

func newDevices(shared *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "devices [HOST]",
		Short: "List the RDMA devices, ports and GIDs of this host, or of HOST",
		Args:  arguments(1),
		RunE: func(command *cobra.Command, args []string) error {
			pair, err := shared.pair(args)
			if err != nil {
				return err
			}
			host, err := pair.PeerHost(command.Context())
			if err != nil {
				return err
			}
			if host.Stock != "" {
				return fmt.Errorf("%s tells nothing of its host's devices; run `bandscope serve` there", host.Stock)
			}
			if shared.json {
				return report.JSON(os.Stdout, host)
			}
			return report.Devices(os.Stdout, host)
		},
	}
}
