-- For Redis 6.2: fails if the user lacks the permission for one of some commands.
-- KEYS[1]   a key of no use, which stands for every argument
-- ARGV[1]   as MessagePack, each command's name and number of arguments

redis.call('UNLINK', KEYS[1])
for _, command in ipairs(cmsgpack.unpack(ARGV[1])) do
  local arguments = {}
  for at = 1, command[2] do
    arguments[at] = KEYS[1]
  end
  local reply = redis.pcall(command[1], unpack(arguments))
  redis.call('UNLINK', KEYS[1])
  if type(reply) == 'table' and reply.err and string.find(reply.err, "can't run this command", 1, true) then
    return redis.error_reply('the Redis user lacks the permission for ' .. command[1])
  end
end
