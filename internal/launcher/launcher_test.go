package launcher

import "testing"

func TestProgram(t *testing.T) {
	for launcher, want := range map[string]string{
		"":                                        "",
		"kubectl --token=hunter2 exec {host} --":  "kubectl",
		"env NAME={host}":                         "env",
		"env TOKEN=hunter2 ssh {host}":            "ssh",
		"/usr/bin/env 'TOKEN=a hunter2' ssh":      "ssh",
		`A="x hunter2" B=y\ hunter2 prog {host}`:  "prog",
		"TOKEN=a/hunter2 '/opt/my tools/go' x":    "go",
		"export TOKEN=hunter2; ssh {host}":        "ssh",
		"sshpass -p hunter2 ssh {host}":           "sshpass",
		"env -u hunter2 ssh {host}":               "sh",
		"TOKEN=$(vault read hunter2) ssh {host}":  "sh",
		"TOKEN=`echo hunter2 x` ssh {host}":       "sh",
		"TOKEN=${A:-x hunter2 y} ssh {host}":      "sh",
		"TOKEN='a hunter2 ssh {host}":             "sh",
		"TOKEN=hunter2 {host}":                    "sh",
		`TOKEN="a\" hunter2 " ssh {host} 2>/null`: "ssh",
	} {
		if got := Program(launcher); got != want || Program(got) != got {
			t.Errorf("%q gives %q, want %q", launcher, got, want)
		}
	}
}

func TestMask(t *testing.T) {
	for _, c := range [][3]string{
		{"kubectl --tokn=hunter2 exec {host}", "kubectl: unknown flag --tokn=hunter2", "kubectl: unknown flag ***"},
		{"kubectl --token hunter2 {host}", `--token "hunter2" has expired`, `--token "***" has expired`},
		{"sshpass -phunter2 ssh {host}", "ssh: hunter2 hunter2 hunter2", "ssh: *** *** ***"},
		{`sh -c 'T="a hunter2" go {host}'`, "+ T=a hunter2 go n1", "+ T=*** go n1"},
		{"kubectl exec -i {host} --", "the executable is missing", "the executable is missing"},
		{"", "as it was", "as it was"},
	} {
		if got := Mask(c[0], c[1]); got != c[2] {
			t.Errorf("%q: got %q, want %q", c[0], got, c[2])
		}
	}
}
