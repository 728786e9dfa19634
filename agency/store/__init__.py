"""Postgres, which holds the truth. Nearly every function takes the caller's open transaction.

Plumbing       database, tables, migrate, migrations/, clock
A job          setup (what it freezes), jobs, inputs, documents, library, project (entries on
               the blackboard), overview, revisions, exports, removal
A turn         admission, cards, claims, reservations, ledger, commit (where every change ends)
Waiting        parking, recovery, workers
Reading a job  summaries, course (its pace), history
One feature    reruns/, provider_batches/, quality/, operations/, scheduling/, web/

Locks are taken in one order: inputs by id, cards by id, jobs by id, calls. The rows that every
worker shares come last, so that they are held for little more than the commit.
"""
