package remote

import (
	"github.com/bandscope/bandscope/engine/internal/endpoint"
	"github.com/bandscope/bandscope/engine/internal/spec"
)

// shortcuts join two of an end's calls into one. A mesh's overhead is mostly its number of calls.
type shortcuts struct {
	// startsEarly is for an end that makes no traffic, and connectsLate for one that gets none unasked.
	startsEarly, connectsLate bool
	// closesEarly is for an end whose peer needs nothing more of it once the traffic has ended by itself.
	closesEarly bool
}

func shortcutsFor(plan endpoint.Plan) shortcuts {
	s := plan.Spec
	if s.SizeSet != "" {
		return shortcuts{}
	}
	unseen := plan.ConnectsUnseen()
	return shortcuts{
		startsEarly:  !plan.Sends(),
		connectsLate: unseen && !plan.Serves() && !spec.Consumes(&s) && !s.Verify,
		closesEarly:  unseen && !spec.CountsAtReceiver(&s),
	}
}
