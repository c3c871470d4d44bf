-- Puts a bin that was set aside back in front of whatever has arrived since.
-- job.source, job.target, job.length_command
-- job.from_left   for lists, whether the head of both is the left end
-- job.counts      whether this is an undo, whose progress counts these messages
-- Answers nil for two sorted sets, which must be merged member by member.
--include batch
--include lists

if not job.counts then
  -- It only moves what is there, and must go through on a full Redis too.
  begin_freeing()
end
local length = redis.call(job.length_command, job.source)
local arrived = redis.call(job.length_command, job.target)
if length > 0 and arrived > 0 then
  if job.length_command ~= 'LLEN' then
    return nil
  end
  local toward_tail = job.from_left and 1 or -1
  local arrivals = arrived <= 1000 and read(job.target, arrived, job.from_left and 0 or arrived - 1, toward_tail, arrived)
  if not arrivals or #arrivals < arrived then
    local values = read(job.source, length, job.from_left and length - 1 or 0, -toward_tail, 1000)
    push(job.target, job.from_left, values)
    remove(job.source, length, run_of(job.from_left and length - #values or 0, #values))
    return commit(job.counts and #values or 0)
  end
  -- Few have arrived, so it can all be done in this one step, and no consumer sees half of it.
  push(job.source, not job.from_left, arrivals)
end
if length > 0 then
  redis.call('RENAME', job.source, job.target)
  redis.call('PERSIST', job.target)
end
progress.finished = progress.finished or job.counts
return commit(job.counts and length or 0)
