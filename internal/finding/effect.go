package finding

import "fmt"

// EffectKind is the way in which a write changes answers whose records it does not touch.
type EffectKind string

// The kinds.
const (
	WildcardStops   EffectKind = "wildcard-stops"
	WildcardResumes EffectKind = "wildcard-resumes"
	SourceStops     EffectKind = "source-stops"
	SourceResumes   EffectKind = "source-resumes"
	Uncovered       EffectKind = "uncovered"
)

// Effect says that the records at Source, in Zone, stop or start answering for Name and the names below it.
type Effect struct {
	Kind               EffectKind
	Zone, Name, Source string
	// Message is set for the kinds that a provider reports, in its own words.
	Message string
}

// String is the warning.
func (e Effect) String() string {
	switch e.Kind {
	case SourceStops, SourceResumes:
		return e.Message
	case WildcardStops:
		return fmt.Sprintf("the wildcard %s stops answering for %s and for the names below it, once a record is there or below; "+
			"those that are in use need records of their own", e.Source, e.Name)
	case WildcardResumes:
		return fmt.Sprintf("the wildcard %s starts answering for %s and for the names below it, once no record is there or below",
			e.Source, e.Name)
	}
	return fmt.Sprintf("the records that %s holds at and below %s, such as %s, answer again once the delegation is gone; "+
		"remove those that are out of date", e.Zone, e.Name, e.Source)
}
