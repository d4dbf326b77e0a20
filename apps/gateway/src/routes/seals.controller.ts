import { Body, Controller, Get, Post, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { Invalid, SealStatus, SelectionView } from '#libs/contracts';
import { GetSealStatus, RotateSealKey, SealLog, SignSelection } from '#libs/features/audit';
import { IDS, PUBLIC_KEY, SIGNATURE, sealStatusOf } from '../examples';
import { Needs } from '../http/access';
import { Responds } from '../http/openapi';
import { NoFields } from '../http/parameters';
import { SelectionQuery, selectionIn } from './audit.dto';

@ApiTags('Audit')
@Controller('v1/audit')
export class SealsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Get('selection')
  @Needs('auditor')
  @Responds(200, SelectionView, 'Have the core sign which streams a partial export is to hold', {
    description:
      "Put the answer into the export's header. Without it, a verifier could not tell a stream that was never selected from one that was removed.",
    errors: ['not_found'],
    example: {
      query: { streams: IDS.streams },
      answer: { streams: [IDS.streams], principals: [], key: PUBLIC_KEY, signature: SIGNATURE },
    },
  })
  signSelection(@Query() query: SelectionQuery) {
    const selection = selectionIn(query);
    if (!selection) throw new Invalid('Name at least one of streams and streamsOf.');
    return this.queries.execute(new SignSelection(selection));
  }

  @Get('seals')
  @Needs('auditor', 'admin')
  @Responds(200, SealStatus, 'Get the public key and the last seal', {
    description:
      'Keep the key elsewhere, to verify exports against it. A kept seal also exposes a log that is later cut back to before it.',
    example: { answer: sealStatusOf('seal') },
  })
  getSealStatus() {
    return this.queries.execute(new GetSealStatus());
  }

  @Post('seals')
  @Needs('auditor', 'admin')
  @Responds(200, SealStatus, 'Have the core seal now', {
    description:
      'The core also seals by itself. If everything is sealed already, this adds no seal, so a repeat is safe.',
    example: { answer: sealStatusOf('seal') },
  })
  async sealLog(@Body() _: NoFields) {
    await this.commands.execute(new SealLog());
    return this.getSealStatus();
  }

  @Post('seals/rotate')
  @Needs('admin')
  @Responds(200, SealStatus, 'Replace the sealing key with a new one', {
    description:
      'The old key signs a seal that names the new one, so either key verifies an export that holds it. Each request rotates again.',
    example: { answer: sealStatusOf('rotation') },
  })
  async rotateSealKey(@Body() _: NoFields) {
    await this.commands.execute(new RotateSealKey());
    return this.getSealStatus();
  }
}
