package test

import "fmt"

const undisturbedLabel = "alone"

// disturbance says what may happen to runs, beside meeting each other.
type disturbance struct{ faults, otherWriter bool }

// runUndisturbed runs a command by itself, so that the oracle can say just how it must end.
func (h *history) runUndisturbed(command fleetCommand) *fleetRun {
	h.logf("%s", command)
	r := h.begin(undisturbedLabel, command)
	h.finish(r)
	h.checkZoneAndDelegation(r)
	h.checkResult(r)
	h.checkNothingIsLeftToDo(command)
	return r
}

// runDisturbed runs one command, or two that race, and then each again by itself.
func (h *history) runDisturbed(d disturbance, commands ...fleetCommand) {
	runs := h.beginAll(commands)
	current, waiting := runs[0], runs[len(runs)-1]
	secondRunsWhole := h.oneIn(3)
	for current.next != nil || waiting.next != nil {
		mayYield := current != waiting && waiting.next != nil && (current == runs[0] || !secondRunsWhole)
		if current.next == nil || mayYield && h.chanceAt(current.next, 2, 6) {
			h.countOvertaking(current, waiting)
			current, waiting = waiting, current
		}
		if d.otherWriter && h.chanceAt(current.next, 3, 12) {
			h.otherWriterWrites(contestedNames(current.fleetCommand))
		}
		fault := noFault
		if d.faults && h.chanceAt(current.next, 2, 14) {
			fault = pick(h, requestFaults...)
		}
		h.serve(current, fault)
	}
	h.checkZoneAndDelegation(runs...)
	h.rerun(commands)
}

func (h *history) beginAll(commands []fleetCommand) []*fleetRun {
	var runs []*fleetRun
	for i, command := range commands {
		label := fmt.Sprint("run ", i+1)
		h.logf("%s is %s", label, command)
		runs = append(runs, h.begin(label, command))
	}
	return runs
}

// chanceAt has other odds for writes, which are few and where most can go wrong.
func (h *history) chanceAt(request *heldRequest, oneInWrites, oneInReads int) bool {
	if request.isWrite {
		return h.oneIn(oneInWrites)
	}
	return h.oneIn(oneInReads)
}

func (h *history) countOvertaking(stopped, resumed *fleetRun) {
	switch {
	case stopped.served == 0 || resumed.served == 0:
	case stopped.next == nil:
		h.counts[overtakenToTheEnd]++
	default:
		h.counts[overtakenInPart]++
	}
}

// rerun requires that running the commands again mends what a disturbance left, or reports it.
func (h *history) rerun(commands []fleetCommand) {
	h.logf("Again:")
	var reruns []*fleetRun
	for _, command := range commands {
		reruns = append(reruns, h.runUndisturbed(command))
	}
	h.checkDanglingIsReported(reruns)
	h.removeDanglingDelegation()
}
