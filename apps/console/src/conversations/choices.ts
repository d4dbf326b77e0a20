export const MODES = [
  { value: 'ask', label: 'Ask', hint: 'Anything but reading waits for your approval.' },
  {
    value: 'auto',
    label: 'Auto',
    hint: 'Reads and writes go ahead. Commands and the network wait for your approval.',
  },
  {
    value: 'bypass',
    label: 'Bypass',
    hint: 'Calls need no approval, unless the policy or untrusted text requires it.',
  },
] as const;

export const OFFLINE_CHOICES = [
  {
    value: 'fail',
    label: 'Go on without it',
    hint: 'Only the tools of devices that are online are offered.',
  },
  {
    value: 'wait',
    label: 'Wait for it',
    hint: 'A call waits until its device is back, and then runs once.',
  },
] as const;
