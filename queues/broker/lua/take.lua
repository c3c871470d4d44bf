-- Takes a whole bin at once: into the trash, or for good.
-- job.source, job.length_command
-- job.most   if the bin holds more than this, something has arrived, and nothing is taken
--include batch

local length = redis.call(job.length_command, job.source)
if job.most and length > job.most then
  return nil
end
if job.trash and length > 0 then
  redis.call('RENAME', job.source, job.trash)
else
  redis.call('UNLINK', job.source)
end
return commit(length)
