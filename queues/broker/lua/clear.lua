-- Clears a stage that has been delivered, unless it holds a later batch by now.
-- KEYS[1] the stage; ARGV[1] its ticket

local stage = redis.call('GET', KEYS[1])
if stage and cmsgpack.unpack(stage)[1] == ARGV[1] then
  redis.call('UNLINK', KEYS[1])
end
