package desired

import "github.com/dnsctl/dnsctl/pkg/model"

// Task is what a spec asked for in one set. It says what a model.DNSName does in less than a third of the
// memory, which matters because a run keeps one for each record of a fleet.
type Task struct {
	// Name is the set's, unless that is a PTR set which has moved.
	Name                string
	TTL                 uint32
	Unmanaged, Optional bool
	// Most targets are values. Any other is in sought, and has none.
	values []string
	sought *model.Target
}

func newTask(asked model.DNSName) Task {
	task := Task{Name: asked.Name, TTL: asked.TTL, Unmanaged: asked.Unmanaged, Optional: asked.Optional, values: asked.Target.Values}
	if len(task.values) == 0 {
		task.sought = new(asked.Target)
	}
	return task
}

// Target returns what the set is to hold, or how that is found.
func (t *Task) Target() model.Target {
	if t.sought != nil {
		return *t.sought
	}
	return model.Target{Values: t.values}
}

// Asked returns the set's Task, which it must have, as package model gave it.
func (s Set) Asked() model.DNSName {
	task := s.Task
	return model.DNSName{
		Name: task.Name, Type: s.Type, TTL: task.TTL, Target: task.Target(), Unmanaged: task.Unmanaged, Optional: task.Optional,
	}
}
