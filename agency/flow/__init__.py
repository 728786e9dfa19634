"""What happens next, as pure functions of a card, an outcome and the team's routes.

The data        cards, notes, outcomes, records, tools; change gathers what one step does
After a turn    advance -> planning (with proposals, at a gate), reviewing, setbacks or software/
After a human   answers, corrections
After a job     checks, probes
Arithmetic      budget, plans, cutting
"""
