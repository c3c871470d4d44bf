-- Takes a whole bin at once: into the trash, or for good.
-- job.source, job.length_command
-- job.counted   how many messages the operation is bounded to, if it is; then also:
-- job.most      the bin's length at the last look
-- job.anchor, job.from_left   for a list, the digests of its newest elements
-- job.low, job.high           for a sorted set, the scores that its members lie between
--include batch
--include lists

local length = redis.call(job.length_command, job.source)

-- The length alone cannot tell: a consumer may have taken one message for each that has arrived.
local function has_arrivals()
  if length > job.most then
    return true
  elseif not job.anchor then
    return redis.call('ZCOUNT', job.source, job.low, job.high) < length
  end
  for at = 1, math.min(#job.anchor / 16, length) do
    local value = redis.call('LINDEX', job.source, job.from_left and -at or at - 1)
    if digest(value) ~= string.sub(job.anchor, at * 16 - 15, at * 16) then
      return true
    end
  end
end

if job.counted then
  if has_arrivals() then
    return nil
  end
  progress.gone = job.counted - length
end
if job.trash and length > 0 then
  redis.call('RENAME', job.source, job.trash)
else
  redis.call('UNLINK', job.source)
end
return commit(length)
