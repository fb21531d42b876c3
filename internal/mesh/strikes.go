package mesh

// A streak is how a host's latest tests on one rail went, one way.
type streak struct {
	worked bool
	// strikes counts the failures since it last worked that were with a partner who did.
	strikes int
}

// Streaks find a host whose agent answers while its tests fail. Each of those may hold up a step until it times out.
type streaks [][2]streak

// out holds for a link with an end that has failed often enough to be blamed.
func (s streaks) out(l Link) bool {
	return max(s[l.From][sending].strikes, s[l.To][receiving].strikes) >= enoughProof
}

func (s streaks) count(rail *Rail, l Link) {
	from, to := &s[l.From][sending], &s[l.To][receiving]
	switch cell := rail.at(l); {
	case cell.figure > 0:
		*from, *to = streak{worked: true}, streak{worked: true}
	case cell.cause > 0:
		if to.worked {
			from.strikes++
		}
		if from.worked {
			to.strikes++
		}
		from.worked, to.worked = false, false
	}
}
