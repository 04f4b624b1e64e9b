package corefile

import "fmt"

// This file lets a Draft say what is wrong, so that a run whose zones are all refused does not parse the file for each.

// CheckPut returns the error of config.Put, or nil if it has none or only Put can tell. config may be that Around the block's zone.
func (d *Draft) CheckPut(config Config, block Block) error {
	if !d.canJudge(block) || d.IsStray(block.Zone) {
		return nil
	}
	if err := d.CheckRemove(block.Zone); err != nil {
		return err
	}
	old, exists := d.marked[block.Zone]
	if exists && !d.holdsOneServer(old) {
		return nil
	}
	if d.quoteErr != nil {
		return fmt.Errorf("%s: %w", d.file.Name, d.quoteErr)
	}
	if err := d.checkInFile(block); err != nil {
		return err
	}
	outer := d.misplaced.around[d.text.PlaceFor(block.Zone)]
	switch {
	case exists || outer == nil:
		return config.checkPut(d.file, block)
	case outer.isSnippet():
		// That may hold whole blocks.
		return nil
	}
	return markerInside(outer, block.Zone, harmToNew)
}

// CheckRemove is the same for Remove. Its error starts with the file's name.
func (d *Draft) CheckRemove(zone string) error {
	if d.markerErr != nil {
		return fmt.Errorf("%s: %w", d.file.Name, d.markerErr)
	}
	old, exists := d.marked[zone]
	if !exists {
		return nil
	}
	if outer := d.misplaced.cutting[zone]; outer != nil {
		return markerInside(outer, zone, harmToOld)
	}
	return checkHoldsNothingShared(d.text, old, Place{File: d.file.Name, Line: d.pairs[zone].opening})
}
