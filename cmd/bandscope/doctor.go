package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bandscope/bandscope/internal/doctor"
	"github.com/bandscope/bandscope/internal/report"
)

func newDoctor(shared *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [HOST]",
		Short: "Check this host, and HOST, for what would break or slow a test",
		Long:  "Checks this host, and HOST, and changes nothing. The exit status is 3 if a check fails.",
		Args:  arguments(1),
		RunE: func(command *cobra.Command, args []string) error {
			pair, err := shared.pair(args)
			if err != nil {
				return err
			}
			local, err := pair.LocalHost()
			if err != nil {
				return err
			}
			findings := doctor.Examine(local)
			if pair.Peer != "" {
				peer, err := pair.PeerHost(command.Context())
				if err != nil {
					return err
				}
				if peer.Name == local.Name {
					peer.Name += " (" + pair.Peer + ")"
				}
				findings = append(findings, doctor.Examine(peer)...)
			}
			return printFindings(shared, findings)
		},
	}
}

func printFindings(shared *globals, findings []doctor.Finding) (err error) {
	if shared.json {
		err = report.JSON(os.Stdout, map[string]any{"findings": findings})
	} else {
		err = report.Findings(os.Stdout, findings)
	}
	if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Fail }) {
		return &exitError{status: exitCheck}
	}
	return err
}
