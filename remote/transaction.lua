-- One round trip of a transaction. ARGV is a header, then steps: a letter, a count, and that many words.
--   c  run a command, and compare its reply with the words of the next step
--   t  check a key's type, so that no write fails after another has been made
--   r  run a command, and return its reply
--   w  run a command
-- The reply is the outcome, the time, the turn and the replies of the reads. Times are in microseconds.
-- Receipts, if there are any, are the sorted set KEYS[1]: the latest stamp of each book, and the end of the turn.
local absent, book, stamp, turn = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local resent, overdraw, readAt = ARGV[5] == '1', ARGV[6] == '1', tonumber(ARGV[7])
local turnLength, receiptLife = 500000, 600000000

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local function digits(n) return string.format('%.0f', n) end

-- A server checks its memory cap at a script's first write only, and never for a removal.
local function passCap() redis.call('ZREM', KEYS[1], '') end

-- This is a change even if the stamp is there, so a WAIT that follows has something to wait for.
-- It never empties the key: while a slot migrates, a script fails as soon as it touches a key that is gone.
local function note(value)
  passCap()
  if resent then redis.call('ZADD', KEYS[1], 0, book) end
  redis.call('ZADD', KEYS[1], value, book)
end

local turnEnd, mine = 0, false
if turn ~= '' then
  turnEnd = tonumber(redis.call('ZSCORE', KEYS[1], 'turn') or 0)
  mine = turnEnd > 0 and turnEnd == tonumber(turn)
end

local function conflict()
  -- The first sending may still be on its way. Stamps are even, so this one shuts it out.
  if resent then note(digits(stamp + 1)) end
  if mine then redis.call('ZREM', KEYS[1], 'turn') end
  return {'conflict'}
end

if book ~= '' then
  local latest = tonumber(redis.call('ZSCORE', KEYS[1], book) or 0)
  if latest == tonumber(stamp) then
    note(stamp)
    return {'ok', digits(now), ''}
  end
  if latest > tonumber(stamp) then return {'conflict'} end
  if now - readAt > receiptLife / 2 then return {'stale'} end
end
-- A turn that ends too far ahead was taken on another clock.
if not mine and turnEnd > now and turnEnd <= now + turnLength then return conflict() end

local reply = {'ok', digits(now), ''}
if turn == 'take' then
  reply[3] = digits(now + turnLength)
  passCap()
  redis.call('ZADD', KEYS[1], reply[3], 'turn')
end

local i, n = 8, #ARGV
while i <= n do
  local step, first = ARGV[i], i + 2
  i = first + ARGV[i + 1]
  if step == 'w' then
    if overdraw then
      passCap()
      overdraw = false
    end
    redis.call(unpack(ARGV, first, i - 1))
  elseif step == 'r' then
    reply[#reply + 1] = redis.call(unpack(ARGV, first, i - 1))
  elseif step == 't' then
    local found = redis.call('TYPE', ARGV[first]).ok
    if found ~= 'none' and found ~= ARGV[first + 1] then
      return redis.error_reply('WRONGTYPE ' .. ARGV[first] .. ' holds a ' .. found)
    end
  else
    local found = redis.call(unpack(ARGV, first, i - 1))
    if type(found) ~= 'table' then found = {found} end
    local count = tonumber(ARGV[i + 1])
    for k = 1, count do
      if (found[k] or absent) ~= ARGV[i + 1 + k] then return conflict() end
    end
    i = i + 2 + count
  end
end

if book ~= '' then
  note(stamp)
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', digits(now - receiptLife))
  if mine then redis.call('ZREM', KEYS[1], 'turn') end
end
return reply
